"""The Haybittle–Peto stopping rule: a look after each tenth of a study, at a level of 0.001.

The levels of all looks add up to 0.05. So the error rate holds however the looks are correlated,
which with clustered ratings and adaptively chosen pairs is not known in advance.
"""

import math
from typing import TYPE_CHECKING

from earmark.files.rating_records import Stage as Stage
from earmark.messages import phrase

if TYPE_CHECKING:
    from earmark.statistics.results import Result, Wording

SIGNIFICANCE = 0.05
PARTS = 10
FEWEST_SHEETS = 30  # With fewer, the t distribution is too rough a guide so far into its tails.

LEVELS: dict[Stage, float] = {"fixed": SIGNIFICANCE, "interim": 0.001, "final": 0.041}


def looks(planned_sheets: int) -> list[int]:
    """The numbers of submitted sheets at which the rule may stop a study."""
    counts = (math.ceil(planned_sheets * part / PARTS) for part in range(1, PARTS))
    return [count for count in counts if count >= FEWEST_SHEETS]


def describe(result: "Result | None", done: int, planned: int, wording: "Wording") -> str:
    """How far a running study is from a decision, by its latest analysis."""
    if ahead := [count for count in looks(planned) if count > done]:
        template = phrase("The next look is at %(count)s of %(planned)s sheets.")
        schedule = wording(template, count=f"{ahead[0]:,}", planned=f"{planned:,}")
    else:
        template = phrase("No look is left before the end, at %(planned)s sheets.")
        schedule = wording(template, planned=f"{planned:,}")
    if result is None:
        return schedule
    template = phrase("The evidence is at %(share)s of what the study needs to stop.")
    sentences = [wording(template, share=f"{result.evidence:.0%}"), schedule]
    if result.lacks_evaluators:
        sentences.append(wording(phrase("More evaluators will help more than more clips.")))
    if result.lacks_recordings:
        sentences.append(wording(phrase("More recordings will help more than more clips.")))
    return " ".join(sentences)
