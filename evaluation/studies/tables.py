"""The table of a study's evaluators and their checks."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from earmark.tables import Table
from evaluation.studies.checks import MARKS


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
