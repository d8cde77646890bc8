"""The table of each system's commonest inventions and omissions."""

from collections.abc import Sequence

from earmark.messages import phrase
from earmark.metrics.support import OMITTED, UNSUPPORTED, WordCount
from earmark.scoring.results import ScoringResult
from earmark.scoring.tables import Translate, row_name
from earmark.tables import Table


def commonest_table(result: ScoringResult, translate: Translate = str) -> Table:
    """It has no rows unless `support` was computed."""
    return Table(
        "inventions-and-omissions",
        translate(phrase("Commonest inventions and omissions")),
        [
            translate(phrase("System")),
            translate(phrase("Not in the references")),
            translate(phrase("Omitted")),
        ],
        [
            [row_name(row, translate), *(_listed(row.commonest[n]) for n in (UNSUPPORTED, OMITTED))]
            for row in result.systems
            if row.commonest
        ],
        translate(
            phrase(
                "In brackets, the number of clips. Support knows the references, not the audio: a "
                "sound that no reference mentions may still be there. It favours saying little, "
                "so read it beside Omissions."
            )
        ),
    )


def _listed(counts: Sequence[WordCount]) -> str:
    return ", ".join(f"{each['word']} ({each['clips']})" for each in counts)
