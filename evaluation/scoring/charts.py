"""One metric's scores and intervals, a row for each system and control."""

import textwrap
from typing import TYPE_CHECKING

from evaluation.scoring.tables import ranked_rows, row_name
from ml.charts import PALETTE, chart
from ml.metrics.names import LABELS
from ml.metrics.results import Comparison

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = {"system": PALETTE[0], "deaf": PALETTE[1], "human": PALETTE[2], "shuffled": PALETTE[5]}


def interval_chart(result: Comparison, column: str, width: float = 7.5) -> str:
    rows = [row for row in ranked_rows(result) if column in row.scores]

    def draw(axes: "Axes") -> None:
        for place, row in enumerate(rows):
            colour, score = COLOURS[row.kind], row.scores[column]
            low, high = row.intervals.get(column, [score, score])
            axes.hlines(place, low, high, color=colour, lw=2)
            axes.plot(score, place, "o", color=colour, clip_on=False)
            if row.kind in ("human", "deaf"):
                axes.axvline(score, color=colour, lw=0.8, linestyle=":")
        axes.set_yticks(range(len(rows)), [textwrap.fill(row_name(row), 32) for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlim(left=0)
        axes.set_xlabel(LABELS[column])
        axes.tick_params(axis="y", length=0)

    return chart(draw, width, height=0.8 + 0.3 * len(rows))
