"""Tables of how well automatic metrics follow people. `columns` has a result for each metric."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from earmark.messages import phrase
from earmark.metrics.registry import LABELS
from earmark.statistics.results.wording import ENGLISH, Wording, estimate
from earmark.tables import Cell, Table

if TYPE_CHECKING:
    from earmark.statistics.results.base import Result

TITLE = phrase("Metrics against people")


def metric_tables(
    result: "Result", columns: Mapping[str, Any], wording: Wording = ENGLISH
) -> list[Table]:
    """A table for each criterion, from the results of `metric_agreement`."""
    if result.kind == "pairs":
        return [accuracy_table(columns, wording)]
    by_criterion: dict[str, dict[str, Any]] = {}
    for column, found in columns.items():
        for each in found.get("criteria", [found]):
            by_criterion.setdefault(each.get("criterion", ""), {})[column] = each
    tables = []
    for number, (criterion, own) in enumerate(by_criterion.items(), start=1):
        table = correlation_table(own, result.labelled(wording), criterion)
        if result.kind == "errors":
            sign = wording(phrase("Fewer errors count as a higher score."))
            table = replace(table, note=f"{sign} {table.note}")
        tables.append(replace(table, name=f"{table.name}-{number}") if number > 1 else table)
    return tables


def correlation_table(
    columns: Mapping[str, Any], wording: Wording = ENGLISH, criterion: str = ""
) -> Table:
    """From the results of `correlate_with_humans`."""
    header = [*wording.all(phrase("Metric"), phrase("Captions")), "Spearman ρ", "Pearson r"]
    header += ["Kendall τ", *wording.all(phrase("ρ by system"), phrase("r by system"))]
    rows: list[list[Cell]] = []
    parts = []
    for column in (column for column in LABELS if column in columns):
        captions, systems = (
            SimpleNamespace(**columns[column][level]) for level in ("per_caption", "per_system")
        )
        parts += [captions, systems]
        rows.append(
            [
                *(wording(LABELS[column]), captions.count),
                estimate(captions.spearman, captions.spearman_ci95),
                *(captions.pearson, captions.kendall, systems.spearman, systems.pearson),
            ]
        )
    note = phrase(
        "How each metric follows people's mean score of a caption, and of a system. "
        "References are left out in turn, and count as one system."
    )
    note = wording.note(wording(note), parts, "spearman", "spearman_ci95")
    return Table("study-metrics", wording.about(criterion, wording(TITLE)), header, rows, note)


def accuracy_table(columns: Mapping[str, Any], wording: Wording = ENGLISH) -> Table:
    """From the results of `pair_accuracy`."""
    header = wording.all(phrase("Metric"), phrase("Pairs of captions"), phrase("Accuracy"))
    found = {column: SimpleNamespace(**columns[column]) for column in LABELS if column in columns}
    rows: list[list[Cell]] = [
        [wording(LABELS[column]), each.count, estimate(each.accuracy, each.ci95)]
        for column, each in found.items()
    ]
    note = phrase(
        "How often each metric prefers the caption that most listeners prefer. Guessing gives 0.5."
    )
    note = wording.note(wording(note), found.values(), "ci95")
    return Table("study-metrics", wording(TITLE), header, rows, note)
