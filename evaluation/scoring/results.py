"""A leaderboard's tables and chart, the same on its page, in its report and in downloads."""

from django.utils.translation import gettext as _

from earmark import charts
from earmark.charts import PALETTE, Interval
from earmark.metrics.registry import LABELS, METRICS, label_of
from earmark.scoring.results import Gap, Row, ScoringResult
from earmark.scoring.tables import commonest_table, ranked_rows, row_name, scores_table
from earmark.tables import Cell, Estimate, Mean, PValue, Share, Table
from evaluation.models import Leaderboard
from projects.languages import language_name

COLOURS = {"system": PALETTE[0], "deaf": PALETTE[1], "human": PALETTE[2], "shuffled": PALETTE[5]}
_IDENTITY = ("protocol", "tokenizer", "clips", "references")


def all_tables(leaderboard: Leaderboard, result: ScoringResult, **style: bool) -> list[Table]:
    """`style` is that of `scores_table`."""
    tables = [
        scores_table(result, _, **style),
        *(tests_table(result, column) for column in result.columns),
        commonest_table(result, _),
        repetition_table(result),
        languages_table(leaderboard),
    ]
    return [each for each in tables if each.rows]


def interval_chart(result: ScoringResult, column: str, width: float = 7.5) -> str:
    """One metric's scores and intervals as an SVG, with a row for each system and control."""
    rows = [
        Interval(
            row_name(row, _),
            row.scores[column],
            row.intervals.get(column),
            COLOURS[row.kind],
            is_baseline=row.kind in ("human", "deaf"),
        )
        for row in ranked_rows(result)
        if column in row.scores
    ]
    return charts.intervals(rows, label_of(column), width)


def tests_table(result: ScoringResult, column: str) -> Table:
    def conclusion(gap: Gap) -> str:
        if not gap.is_clear:
            return _("Could be chance")
        return _("Clearly higher") if gap.difference > 0 else _("Clearly lower")

    rows = ranked_rows(result)
    rows.append(rows.pop(0))  # The human row goes last, so it is always "compared with".
    slug = column.replace("_", "-") if column in LABELS else f"given-{result.columns.index(column)}"
    if column in result.t_tests:
        test = _("Two-sided paired t-tests over the recordings.")
    else:
        test = _("Two-sided permutation tests on the same clips.")
    holm = _("Between systems, p is corrected for the number of pairs by Holm's method.")
    return Table(
        f"paired-tests-{slug}",
        _("Paired tests on %(metric)s") % {"metric": label_of(column)},
        [_("System"), _("Compared with"), _("Difference"), "p", _("Conclusion")],
        [
            [
                row_name(first, _),
                row_name(second, _),
                Estimate(gap.difference, gap.interval),
                PValue(gap.p),
                conclusion(gap),
            ]
            for index, first in enumerate(rows)
            for second in rows[index + 1 :]
            if (gap := result.gap(first.key, second.key, column))
        ],
        " ".join([test, *[holm] * (len(result.systems) > 2)]),
    )


def repetition_table(result: ScoringResult) -> Table:
    def cells(row: Row) -> list[Cell]:
        figures = row.repetition
        return [
            row_name(row, _),
            figures.sentences - figures.empty,
            figures.distinct_sentences,
            figures.distinct_words,
            Mean(figures.mean_tokens),
            *(
                None if share is None else Share(share)
                for share in (figures.top_10_shared, figures.top_30_shared)
            ),
        ]

    return Table(
        "repetition",
        _("Repetition"),
        [
            _("System"),
            _("Captions"),
            _("Distinct sentences"),
            _("Distinct words"),
            _("Mean tokens"),
            _("Top 10 shared"),
            _("Top 30 shared"),
        ],
        [cells(row) for row in [result.human, *result.systems]],
        _("The last two columns: how many of people's most frequent words are also the system's."),
    )


def languages_table(leaderboard: Leaderboard) -> Table:
    """The paper's Table 5. It has no rows unless the split was scored in several languages."""
    siblings = sorted(  # Of several in one language, the one most like this comes last, and wins.
        leaderboard.snapshot.leaderboards.filter(split=leaderboard.split),
        key=lambda each: [getattr(each, key) == getattr(leaderboard, key) for key in _IDENTITY],
    )
    results = {
        language_name(each.language): result
        for each in siblings
        if (result := each.comparison) and "bleu_4" in result.columns
    }
    return Table(
        "bleu-by-language",
        _("BLEU in each language"),
        [_("Language"), _("System"), *(LABELS[column] for column in METRICS["bleu"])],
        [
            [language, row_name(row, _), *map(row.scores.get, METRICS["bleu"])]
            for language, result in results.items()
            for row in ranked_rows(result)
            if len(results) > 1 and row.kind != "shuffled"
        ],
        " ".join(f"{name}: {result.signatures['bleu_4']}" for name, result in results.items()),
    )
