"""A study's stored analysis, ready to show in the reader's language."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core.cache import cache
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from evaluation.models import Item, Study
from evaluation.studies.findings import cautions, methods, ranked, system_label, verdict
from evaluation.studies.progress import clips_in_use
from evaluation.studies.tables import evaluators_table, metrics_table, result_tables
from ml import charts
from ml.metrics.names import LABELS, headline
from ml.metrics.results import Reason
from ml.statistics.ratings import HUMAN
from ml.tables import Table

PLOTTED = ("semantic", "cider_d", "rouge_l", "bleu_4")


def study_tables(study: Study, names: Mapping[str, str] | None = None) -> list[Table]:
    """The analysis as tables. Evaluators go by their pseudonyms unless `names` has others."""
    if not (analysis := study.analysis):
        return []
    tables = [
        *result_tables(analysis["all"]),
        evaluators_table(analysis["evaluators"], names or {}),
    ]
    if trusted := analysis["trusted"]:
        tables += result_tables(trusted, "-unmarked", _("%s, without marked evaluators"))
    if (metrics := analysis["metrics"]) and metrics["columns"]:
        tables.append(metrics_table(metrics["columns"]))
    return tables


def study_section(
    study: Study, *, names: Mapping[str, str] | None = None, metric: str = ""
) -> dict[str, Any] | None:
    """The context of studies/_results.html. `metric` is the one whose outliers are listed."""
    if not (analysis := study.analysis):
        return None
    metrics = analysis["metrics"] or {"columns": {}, "undefined": {}, "left_out": 0}
    metric = metric if metric in metrics["columns"] else headline(metrics["columns"])
    key = (
        f"study-plots:{study.seed}:{study.analysed_at:%Y%j%H%M%S%f}:{bool(metric)}:{get_language()}"
    )
    deleted = list(_deleted_systems(study, analysis))
    return {
        "study": study,
        "verdict": verdict(analysis["all"]),
        "cautions": [*deleted, *cautions(analysis)],
        "has_deleted_systems": bool(deleted),
        "methods": methods(study, analysis),
        "tables": study_tables(study, names),
        "plots": cache.get_or_set(key, lambda: _plots(study, analysis), timeout=3600),
        "metric": metric,
        "metrics": {name: LABELS[name] for name in LABELS if name in metrics["columns"]},
        "metric_label": LABELS.get(metric, ""),
        "metric_notes": list(_metric_notes(metrics)),
        "signatures": sorted(column["signature"] for column in metrics["columns"].values()),
        "disagreements": _disagreements(study, metrics, metric) if metric else [],
    }


def _deleted_systems(study: Study, analysis: Mapping[str, Any]) -> Iterator[str]:
    """A caution for each deleted system, which version 1.0 allowed. Its name may be reused."""
    kept = {HUMAN, *study.systems.values_list("name", flat=True)}
    for name in sorted(analysis["all"]["systems"].keys() - kept):
        yield _(
            "The system %(name)s of this study has been deleted. A system that has its name now "
            "is another one."
        ) % {"name": name}


def _plots(study: Study, analysis: Mapping[str, Any]) -> dict[str, Any]:
    result, metrics = analysis["all"], analysis["metrics"]
    systems = {system_label(name): each for name, each in ranked(result).items()}
    scatters = {}
    for column in (column for column in PLOTTED if metrics and column in metrics["columns"]):
        points: dict[str, list[tuple[float, float]]] = {name: [] for name in systems}
        for caption in metrics["captions"].values():
            points[system_label(caption["system"])].append((caption[column], caption["human"]))
        scored = {name: pairs for name, pairs in points.items() if pairs}
        label = _(LABELS[column])
        scatters[label] = charts.scatter(scored, label, _("People's mean score"), study.top_score)
    means = [charts.Interval(name, each["mean"], each["ci95"]) for name, each in systems.items()]
    counts = {
        name: [each["distribution"][s] for s in result["scale"]] for name, each in systems.items()
    }
    return {
        "means": charts.intervals(means, _("Mean score"), width=4.8, limits=(1, study.top_score)),
        "distribution": charts.stacked_shares(counts, result["scale"], _("Share of ratings (%)")),
        "metrics": scatters,
    }


def _metric_notes(metrics: Mapping[str, Any]) -> Iterator[str]:
    for template, details in metrics["undefined"].values():
        yield Reason(template, details).text(_)
    if metrics["left_out"]:
        yield _(
            "Captions that no metric could score, because their clip has fewer than two "
            "references: %(count)s."
        ) % {"count": metrics["left_out"]}


def _disagreements(study: Study, metrics: Mapping[str, Any], metric: str) -> list[dict[str, Any]]:
    items = Item.objects.filter(study_clip__in=clips_in_use(study)).select_related(
        "study_clip__clip"
    )
    lists = []
    for direction, title in {
        "overrated": _("The metric likes them, people do not"),
        "underrated": _("People like them, the metric does not"),
    }.items():
        keys = [int(key) for key in metrics["columns"][metric][direction]]
        found = items.in_bulk(keys)
        rows = [
            {
                "item": found[key],
                "system": system_label(found[key].system),
                "human": metrics["captions"][str(key)]["human"],
                "metric": metrics["captions"][str(key)][metric],
            }
            for key in keys
            if key in found
        ]
        if rows:
            lists.append({"title": title, "rows": rows})
    return lists
