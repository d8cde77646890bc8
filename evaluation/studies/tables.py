"""A study's results as tables, for the page, the report, CSV and LaTeX alike."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from evaluation.studies.findings import Result, ranked, system_label
from evaluation.studies.screening import MARKS
from ml.metrics.names import LABELS
from ml.statistics.undefined import reasons_in
from ml.tables import Cell, Estimate, PValue, Share, Table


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


def result_tables(result: Result, suffix: str = "", title: str = "%s") -> list[Table]:
    systems = ranked(result)
    pairs, scale = result["comparisons"], result["scale"]
    means = Table(
        f"study-means{suffix}",
        title % _("Listeners' scores"),
        [
            *(_("System"), _("Mean"), _("Captions"), _("Ratings"), _("Missing")),
            *(_("Scored %(score)s") % {"score": score} for score in scale),
        ],
        [
            [
                system_label(name),
                Estimate(s["mean"], s["ci95"]),
                s["items"],
                s["ratings"],
                s["missing"],
                *(Share(s["distribution"][score] / s["ratings"]) for score in scale),
            ]
            for name, s in systems.items()
        ],
        _note(_("With 95% intervals."), systems.values(), "ci95"),
    )
    comparisons = Table(
        f"study-comparisons{suffix}",
        title % _("Differences between systems"),
        [_("System"), _("Against"), _("Difference"), _("p, clustered"), _("p, t-test")],
        [
            [
                *(system_label(pair["a"]), system_label(pair["b"])),
                Estimate(pair["difference"], pair["ci95"], best=bool(pair["significant"])),
                *(_as(PValue, pair["p_clustered"]), _as(PValue, pair["p_t_test"])),
            ]
            for pair in pairs
        ],
        _note(
            _(
                "The clustered test is the one to quote; it is corrected for the number of pairs, "
                "which the intervals are not. Clear differences are bold. "
                "The t-test is the paper's."
            ),
            pairs,
            "p_clustered",
            "p_t_test",
        ),
    )
    agreement = Table(
        f"study-agreement{suffix}",
        title % _("Agreement between evaluators"),
        [
            *(_("System"), _("Ratings per caption"), _("Raw agreement"), _("Fleiss' κ")),
            *(_("κ on %(score)s") % {"score": score} for score in scale),
            _("Krippendorff's α"),
        ],
        [
            [
                system_label(name),
                ", ".join(f"{n} ({items})" for n, items in _by_count(s["items_by_rating_count"])),
                *(_as(Share, s["raw_agreement"]), s["fleiss_kappa"]),
                *(s["kappa_by_score"][score] for score in scale),
                s["krippendorff_alpha"],
            ]
            for name, s in systems.items()
        ],
        _note(
            _("1 is full agreement and 0 is chance; α is ordinal. In brackets: how many captions."),
            systems.values(),
            "fleiss_kappa",
            "kappa_by_score",
        ),
    )
    return [table for table in (means, comparisons, agreement) if table.rows]


def evaluators_table(evaluators: Mapping[str, Any], names: Mapping[str, str]) -> Table:
    return Table(
        "study-evaluators",
        _("Evaluators"),
        [_("Evaluator"), _("Marked"), _("Sheets"), _("Median seconds"), *map(_, MARKS.values())],
        [
            [
                names.get(name, name),
                ", ".join(_(MARKS[mark]) for mark in each["marks"]),
                *(each["sheets"], round(each["median_seconds"])),
                *(Failures.among(**each["checks"][mark]) for mark in MARKS),
            ]
            for name, each in sorted(evaluators.items())
        ],
        _("An evaluator is marked for failing more than a third of the checks of one kind."),
    )


def metrics_table(columns: Mapping[str, Any]) -> Table:
    rows: list[list[Cell]] = []
    for column in (column for column in LABELS if column in columns):
        captions, systems = columns[column]["per_caption"], columns[column]["per_system"]
        spearman = captions["spearman"]
        rows.append(
            [
                _(LABELS[column]),
                captions["count"],
                None if spearman is None else Estimate(spearman, captions["spearman_ci95"]),
                captions["pearson"],
                captions["kendall"],
                systems["spearman"],
                systems["pearson"],
            ]
        )
    return Table(
        "study-metrics",
        _("Metrics against people"),
        [
            *(_("Metric"), _("Captions"), "Spearman ρ", "Pearson r", "Kendall τ"),
            *(_("ρ by system"), _("r by system")),
        ],
        rows,
        _note(
            _(
                "How each metric follows people's mean score of a caption, and of a system. "
                "References are left out in turn, and count as one system."
            ),
            [each[level] for each in columns.values() for level in ("per_caption", "per_system")],
            "spearman",
            "spearman_ci95",
        ),
    )


def _as(kind: type[float], value: float | None) -> Cell:
    return None if value is None else kind(value)


def _by_count(items: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(items.items(), key=lambda entry: int(entry[0]))  # PostgreSQL reorders JSON.


def _note(text: str, parts: Iterable[Mapping[str, Any]], *keys: str) -> str:
    """`text`, then why any of the `keys` of the table's `parts` is undefined."""
    if reasons := reasons_in(parts, *keys):
        return " ".join([text, _("Why figures are missing:"), *map(_, reasons)])
    return text
