"""A study's stored analysis, ready to show in the reader's language."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from captioning.systems import training_overlap
from earmark import charts
from earmark.files.rating_records import REFERENCES
from earmark.files.recordings import recordings_of
from earmark.messages import Message, phrase
from earmark.metrics.registry import LABELS, headline, is_lower_better
from earmark.scoring.tables import system_name
from earmark.statistics.kinds import from_json
from earmark.statistics.results.base import Result
from earmark.statistics.results.figures import Wording
from earmark.statistics.significance import looks
from earmark.tables import Table
from evaluation.audits.report import audit_section
from evaluation.models import Item, MetricPoints, Study
from evaluation.studies.checks import MARKS
from evaluation.studies.kinds import kind_of
from evaluation.studies.kinds.base import Figure, title_of
from evaluation.studies.methods import exclusions, machine_references, methods
from evaluation.studies.progress import (
    clips_in_use,
    departures,
    is_provisional,
    tally,
    visible_clips,
    was_stopped,
)

PLOTTED = ("semantic", "cider_d", "rouge_l", "bleu_4")
NO_METRICS: Mapping[str, Any] = {"captions": {}, "columns": {}, "undefined": {}, "left_out": 0}


def result_of(study: Study) -> Result:
    """The stored result, without any claim that an earlier release was wrong to make."""
    analysis = study.analysis or {}
    result = from_json(analysis["all"] | {key: analysis[key] for key in ("trusted", "generated")})
    if ignores_recordings(study):
        result.withdraw_tests(
            phrase(
                "An earlier version took clips of one recording as independent. Analyse the "
                "study again."
            )
        )
    return result


def current_analysis(study: Study) -> dict[str, Any]:
    """The stored analysis, with its figures as `result_of` gives them."""
    figures = result_of(study).as_json()
    analysis = {**(study.analysis or {}), "trusted": figures.pop("trusted", None), "all": figures}
    if analysis["metrics"]:
        analysis["metrics"] = analysis["metrics"] | {"captions": _all_points(study)}
        analysis["metrics"].pop("scored", None)
    return analysis


def _metrics(study: Study) -> Mapping[str, Any]:
    return (study.analysis or {}).get("metrics") or NO_METRICS


def _scored_columns(study: Study) -> Mapping[str, Any]:
    """The metrics' columns, if the study's kind gives each caption a score to set against them."""
    metrics = _metrics(study)
    return metrics["columns"] if metrics.get("scored", metrics["captions"]) else {}


def _all_points(study: Study) -> dict[str, Any]:
    """Every rated caption's scores. Releases up to 1.1 stored them all in the analysis."""
    if "scored" not in _metrics(study):
        return _metrics(study)["captions"]
    return MetricPoints.objects.get(study=study).by_item


def ignores_recordings(study: Study) -> bool:
    """Whether clips share recordings, and the stored analysis is from before that counted."""
    if not study.analysis or "recordings" in study.analysis["all"]:
        return False
    recordings = recordings_of(clips_in_use(study).values_list("clip__name", "clip__source"))
    return len(set(recordings.values())) < len(recordings)


def wording_for(study: Study) -> Wording:
    taken = [_("Human references"), _("the human references"), _("References"), _("the references")]
    criteria = {each["key"]: title_of(each) for each in study.criteria}
    return Wording(
        _, lambda name: system_name(name, taken, _), criteria, study.project.is_generated
    )


def study_tables(study: Study) -> list[Table]:
    """The analysis as tables. Evaluators go by their pseudonyms."""
    if not study.analysis:
        return []
    groups = _table_groups(study, study.analysis, result_of(study), {})
    return [table for tables in groups.values() for table in tables]


def study_section(
    study: Study, *, names: Mapping[str, str] | None = None, metric: str = ""
) -> dict[str, Any] | None:
    """The context of studies/_results.html. `metric` is the one whose outliers are listed."""
    if not (analysis := study.analysis):
        return None
    result, wording = result_of(study), wording_for(study)
    metrics, scored = _metrics(study), _scored_columns(study)
    metric = metric if metric in scored else headline(scored) or next(iter(scored), "")
    figures, scatters = study_figures(study, result)
    deleted, verdict = list(_deleted_systems(study, result)), result.verdict(wording)
    groups = _table_groups(study, analysis, result, names or {})
    return {
        "study": study,
        "has_references": study.has_references,
        "verdict": _("Provisional result: %(verdict)s") % {"verdict": verdict}
        if is_provisional(study)
        else verdict,
        "explanation": result.explanation(wording),
        "cautions": [
            *deleted,
            *machine_references(study),
            *filter(None, map(training_overlap, study.systems.all())),
            *_stopping_cautions(study, result),
            *result.cautions(wording),
            *exclusions(analysis["sheets"]),
        ],
        "audit": audit_section(study, result, wording),
        "has_deleted_systems": bool(deleted),
        "methods": methods(study, result, wording),
        "groups": groups,
        "tables": [table for tables in groups.values() for table in tables],
        "figures": list(enumerate(figures)),
        "scatters": list(enumerate(scatters, start=len(figures))),
        "examples": _examples(study, analysis.get("examples", []), wording),
        "metric": metric,
        "metrics": {name: LABELS.get(name, name) for name in [*LABELS, *scored] if name in scored},
        "metric_label": LABELS.get(metric, metric),
        "metric_notes": list(_metric_notes(metrics)),
        "signatures": sorted(column["signature"] for column in metrics["columns"].values()),
        "disagreements": _disagreements(study, metrics, metric, wording) if metric else [],
    }


def study_figures(study: Study, result: Result) -> tuple[list[Figure], list[Figure]]:
    """The charts of the result, and those of metrics against listeners."""
    wording, scored = wording_for(study), _scored_columns(study)
    read_points = cache(partial(_all_points, study))

    def scatter(column: str, label: str) -> str:
        points: dict[str, list[tuple[float, float]]] = {n: [] for n in result.standings[0].order}
        for caption in read_points().values():
            if column in caption:
                points[caption["system"]].append((caption[column], caption["human"]))
        groups = {wording.label(name): own for name, own in points.items() if own}
        axis = wording.about(result.standings[0].criterion, _("Listeners' mean score"))
        return charts.scatter(groups, label, axis, study.top_score)

    scatters = []
    for column in [each for each in PLOTTED if each in scored] or scored:
        label = _(LABELS[column]) if column in LABELS else column
        description = _("%(label)s against listeners' scores") % {"label": label}
        scatters.append(Figure(partial(scatter, column, label), description))
    return kind_of(study).figures(study, result, wording), scatters


def distance_from_decision(study: Study) -> dict[str, Any] | None:
    """For a study that is running under its stopping rule: a sentence, and a share from 0 to 1."""
    now = tally(study)
    if not study.stops_early or study.closed_at or now.done >= now.wanted:
        return None
    if ahead := [count for count in looks(study.planned_sheets) if count > now.done]:
        text = _("At %(count)s of %(planned)s sheets, it stops if the verdict is clear.")
    else:
        text = _("It runs to its end, at %(planned)s sheets, unless you close it.")
    text %= {"count": f"{min(ahead, default=0):,}", "planned": f"{study.planned_sheets:,}"}
    if not study.analysis:
        return {"text": text, "share": 0}
    result = result_of(study)
    evidence = _("The evidence is at %(share)s of what the study needs to stop.")
    sentences = [evidence % {"share": f"{result.evidence:.0%}"}, text]
    if result.lacks_evaluators:
        sentences.append(_("More listeners will help more than more clips."))
    if result.lacks_recordings:
        sentences.append(_("More recordings will help more than more clips."))
    return {"text": " ".join(sentences), "share": result.evidence}


def _table_groups(
    study: Study, analysis: Mapping[str, Any], result: Result, names: Mapping[str, str]
) -> dict[str, list[Table]]:
    """The table that goes with the verdict, and those in each of the folded parts."""
    wording = wording_for(study)
    tables = [*result.tables(wording), *result.details(wording)]
    trusted = result.trusted
    unmarked = [
        replace(
            table,
            name=f"{table.name}-unmarked",
            title=_("%s, without marked listeners") % table.title,
        )
        for table in ([*trusted.tables(wording), *trusted.details(wording)] if trusted else [])
    ]
    columns = _metrics(study)["columns"]
    groups = {
        "main": tables[:1],
        "tests": tables[1:],
        "evaluators": [_evaluators_table(analysis["evaluators"], names), *unmarked],
        "metrics": replace(result, metrics=columns).metric_tables(wording),
    }
    if not is_provisional(study):
        return groups
    # A table may be downloaded and passed on alone.
    label = _("%(title)s (provisional)")
    return {
        group: [replace(table, title=label % {"title": table.title}) for table in own]
        for group, own in groups.items()
    }


def _stopping_cautions(study: Study, result: Result) -> Iterator[str]:
    if is_provisional(study) and not study.stops_early:
        yield _(
            "The study is not finished. Stopping because a result looks good makes a false "
            "difference more likely than its p-value says."
        )
    if was_stopped(study) and not result.is_decided:
        yield _("The verdict on which the study stopped no longer holds. Reopen it to go on.")
    yield from departures(study)


def _deleted_systems(study: Study, result: Result) -> Iterator[str]:
    """A caution for each deleted system, which version 1.0 allowed. Its name may be reused."""
    kept = {*REFERENCES, *study.systems.values_list("name", flat=True)}
    for name in sorted({name for each in result.standings for name in each.order} - kept):
        yield _(
            "The system %(name)s of this study has been deleted. A system that has its name now "
            "is another one."
        ) % {"name": name}


def _metric_notes(metrics: Mapping[str, Any]) -> Iterator[str]:
    for template, details in metrics["undefined"].values():
        yield Message(template, **details).text(_)
    if any(map(is_lower_better, metrics["columns"])):
        yield _("A metric on which lower is better has its sign reversed in this comparison.")
    if metrics["left_out"]:
        yield _(
            "Captions that no metric could score, because their clip has fewer than two "
            "references: %(count)s."
        ) % {"count": metrics["left_out"]}


def _items_in_use(study: Study, keys: Iterable[int]) -> dict[int, Item]:
    """A clip may have turned private since the analysis."""
    items = Item.objects.filter(Exists(visible_clips(study).filter(pk=OuterRef("study_clip"))))
    return items.select_related("study_clip__clip").in_bulk(list(keys))


def _examples(
    study: Study, examples: Sequence[Mapping[str, Any]], wording: Wording
) -> list[dict[str, Any]]:
    found = _items_in_use(study, (each["item"] for each in examples))
    return [
        {**each, "item": item, "system": wording.label(item.system)}
        for each in examples
        if (item := found.get(each["item"]))
    ]


def _disagreements(
    study: Study, metrics: Mapping[str, Any], metric: str, wording: Wording
) -> list[dict[str, Any]]:
    lists = []
    for direction, title in {
        "overrated": _("The metric likes them, listeners do not"),
        "underrated": _("Listeners like them, the metric does not"),
    }.items():
        keys = [int(key) for key in metrics["columns"][metric][direction]]
        found = _items_in_use(study, keys)
        rows = [
            {
                "item": found[key],
                "system": wording.label(found[key].system),
                "human": metrics["captions"][str(key)]["human"],
                "metric": metrics["captions"][str(key)][metric],
            }
            for key in keys
            if key in found
        ]
        if rows:
            lists.append({"title": title, "rows": rows})
    return lists


class Failures(float):
    """The share of failed checks. It is shown as counts, since 1 / 1 says less than 30 / 30."""

    counts: str

    @classmethod
    def among(cls, failed: int, of: int) -> "Failures | None":
        if not of:
            return None
        share = cls(failed / of)
        share.counts = f"{failed} / {of}"
        return share

    def __str__(self) -> str:
        return self.counts


def _evaluators_table(evaluators: Mapping[str, Any], names: Mapping[str, str]) -> Table:
    return Table(
        "study-evaluators",
        _("Listeners"),
        [_("Listener"), _("Marked"), _("Sheets"), _("Median seconds"), *map(_, MARKS.values())],
        [
            [
                names.get(name, name),
                ", ".join(_(MARKS[mark]) for mark in each["marks"]),
                *(each["sheets"], round(each["median_seconds"])),
                *(Failures.among(**each["checks"][mark]) for mark in MARKS),
            ]
            for name, each in sorted(evaluators.items())
        ],
        _("A listener is marked for failing more than a third of the checks of one kind."),
    )
