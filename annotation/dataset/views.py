"""The statistics page, the clips behind each of its tags, and its tables and charts as files."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.dataset.forms import SelectionForm
from annotation.dataset.overview import (
    length_chart,
    needs_job,
    page_figures,
    statistics_job,
    tag_chart,
)
from annotation.dataset.statistics import Description, Summary
from annotation.dataset.tags import clips_tagged
from projects.access import for_admins
from projects.downloads import csv_download, download
from projects.models import Member
from projects.pages import page_of

SUMMARY_COLUMNS = (
    "clips", "captioned_clips", "captions", "hours", "mean_tokens", "max_tokens", "min_tokens",
    "vocabulary", "distinct_sentences",
)  # fmt: skip


@for_admins
def overview(request: HttpRequest, actor: Member) -> HttpResponse:
    filters = SelectionForm(actor.project, request.GET)
    selection = filters.selection()
    job = None
    if needs_job(actor.project):
        job = statistics_job(actor, selection, request.path, afresh=request.method == "POST")
    if request.method == "POST":
        return redirect(request.get_full_path())
    figures = (job.result or {}) if job else page_figures(selection.describe())
    tags = figures.get("tags", {})
    context = figures | {
        "filters": filters,
        "selection": selection,
        "job": job,
        "rankings": [(q, *tags[q.key]) for q in actor.project.questions.all() if q.key in tags],
        "has_captions": actor.project.captions.exists(),
    }
    return render(request, "dataset/overview.html", context)


@for_admins
def tagged(request: HttpRequest, actor: Member, question: str) -> HttpResponse:
    asked = get_object_or_404(actor.project.questions, key=question)
    selection = SelectionForm(actor.project, request.GET).selection()
    tag = request.GET.get("tag", "")
    tagger = selection.tagger(question)
    key, keys_of = tagger.key(tag), cache(tagger.keys)
    counts = Counter(clip for clip, answer in selection.answers(question) if key in keys_of(answer))
    page = page_of(request, sorted(counts, key=lambda clip: (-counts[clip], clip)))
    found = clips_tagged(selection.only(set(page)), selection.language, tagger, tag)
    context = {
        "question": asked,
        "selection": selection,
        "tag": tag,
        "answers": counts.total(),
        "page": page,
        "rows": [
            (clip, [(caption.answers[question], caption.text) for caption in captions])
            for clip, captions in found
        ],
    }
    return render(request, "dataset/tagged.html", context)


@for_admins
def statistics_file(request: HttpRequest, actor: Member, name: str) -> FileResponse:
    description = SelectionForm(actor.project, request.GET).selection().describe(questions=[])
    file_name = f"{actor.project.slug}-{description.language}-{name}"
    whole = [("all", description.overall)]
    match name:
        case "splits.csv":
            return _summaries(file_name, "split", [*description.splits.items(), *whole])
        case "scenes.csv":
            return _summaries(file_name, "scene", [*description.scenes.items(), *whole])
        case "lengths.csv":
            return _lengths(file_name, description)
        case "lengths.svg":
            return download(file_name, length_chart(description))
        case "vocabulary.csv":
            words = description.overall.words.most_common()
            return csv_download(file_name, ["word", "count"], words)
        case "unseen.csv":
            rows = (
                (split, *pair) for split, row in description.unseen.items() for pair in row.words
            )
            return csv_download(file_name, ["split", "word", "count"], rows)
    raise Http404


@for_admins
def tags_file(request: HttpRequest, actor: Member, question: str, suffix: str) -> FileResponse:
    if suffix not in ("csv", "svg") or not actor.project.questions.filter(key=question).exists():
        raise Http404
    description = SelectionForm(actor.project, request.GET).selection().describe([question])
    counts = description.tags[question]
    file_name = f"{actor.project.slug}-{description.language}-{question}.{suffix}"
    if suffix == "svg":
        return download(file_name, tag_chart(counts))
    rows = ((row.tag, row.count, round(row.share, 6), "; ".join(row.spellings)) for row in counts)
    return csv_download(file_name, ["tag", "count", "share", "spellings"], rows)


def _summaries(file_name: str, kind: str, summaries: Iterable[tuple[str, Summary]]) -> FileResponse:
    rows = ([name, *map(summary.as_json().get, SUMMARY_COLUMNS)] for name, summary in summaries)
    return csv_download(file_name, [kind, *SUMMARY_COLUMNS], rows)


def _lengths(file_name: str, description: Description) -> FileResponse:
    columns = [*description.splits.values(), description.overall]
    rows = (
        [length, *(summary.lengths[length] for summary in columns)]
        for length in sorted(description.overall.lengths)
    )
    return csv_download(file_name, ["tokens", *description.splits, "all"], rows)
