"""One metric's scores and intervals, a row for each system and control."""

from evaluation.scoring.tables import ranked_rows, row_name
from ml.charts import PALETTE, Interval, intervals
from ml.metrics.names import LABELS
from ml.metrics.results import Comparison

COLOURS = {"system": PALETTE[0], "deaf": PALETTE[1], "human": PALETTE[2], "shuffled": PALETTE[5]}


def interval_chart(result: Comparison, column: str, width: float = 7.5) -> str:
    rows = [
        Interval(
            row_name(row),
            row.scores[column],
            row.intervals.get(column),
            COLOURS[row.kind],
            is_baseline=row.kind in ("human", "deaf"),
        )
        for row in ranked_rows(result)
        if column in row.scores
    ]
    return intervals(rows, LABELS[column], width)
