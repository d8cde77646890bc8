"""The statistics page, and the clips behind each of its tags."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.description.figures import TOP_TAGS, length_chart
from annotation.description.forms import SelectionForm
from annotation.description.tags import clips_tagged
from projects.access import for_admins
from projects.models import Member
from projects.paging import page_of

COMMON_WORDS = 20


@for_admins
def overview(request: HttpRequest, actor: Member) -> HttpResponse:
    filters = SelectionForm(actor.project, request.GET)
    selection = filters.selection()
    description = selection.describe()
    in_splits = sum(summary.captioned_clips for summary in description.splits.values())
    context = {
        "filters": filters,
        "selection": selection,
        "description": description,
        "overall": description.overall,
        "unsplit": description.overall.captioned_clips - in_splits,
        "lengths": length_chart(description) if description.overall.captions else "",
        "common_words": description.overall.words.most_common(COMMON_WORDS),
        "rankings": [
            (question, counts[:TOP_TAGS], len(counts))
            for question in actor.project.questions.all()
            if (counts := description.tags.get(question.key))
        ],
        "has_captions": actor.project.captions.exists(),
    }
    return render(request, "description/overview.html", context)


@for_admins
def tagged(request: HttpRequest, actor: Member, question: str) -> HttpResponse:
    asked = get_object_or_404(actor.project.questions, key=question)
    selection = SelectionForm(actor.project, request.GET).selection()
    tag = request.GET.get("tag", "")
    found = clips_tagged(selection.corpus(), selection.language, selection.tagger(question), tag)
    page = page_of(request, found)
    context = {
        "question": asked,
        "selection": selection,
        "tag": tag,
        "answers": sum(len(captions) for _, captions in found),
        "page": page,
        "rows": [
            (clip, [(caption.answers[question], caption.text) for caption in captions])
            for clip, captions in page
        ],
    }
    return render(request, "description/tagged.html", context)
