"""A leaderboard's tables and chart, the same on its page, in its report and in downloads."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from evaluation.models import Leaderboard
from ml.charts import PALETTE, Interval, intervals
from ml.metrics.names import LABELS, METRICS
from ml.metrics.results import DEAF, HUMAN, Comparison, Gap, Row, shuffled_key
from ml.tables import Cell, Estimate, Mean, PValue, Share, Table
from projects.languages import language_name

COLOURS = {"system": PALETTE[0], "deaf": PALETTE[1], "human": PALETTE[2], "shuffled": PALETTE[5]}
_IDENTITY = ("protocol", "tokenizer", "clips")


def all_tables(leaderboard: Leaderboard, result: Comparison) -> list[Table]:
    tables = [
        scores_table(result),
        *(tests_table(result, column) for column in result.columns),
        repetition_table(result),
        languages_table(leaderboard),
    ]
    return [table for table in tables if table.rows]


def row_name(row: Row) -> str:
    controls = {"human": _("Human"), "deaf": _("Deaf baseline")}
    if row.kind == "shuffled":
        return _("%(system)s, shuffled") % {"system": row.name}
    return controls.get(row.kind) or system_name(row.name, controls.values())


def system_name(name: str, taken: Iterable[str]) -> str:
    """A system's name, marked as such where it reads like the label of another row."""
    is_taken = name.casefold() in map(str.casefold, taken)
    return _("%(name)s (a system)") % {"name": name} if is_taken else name


def ranked_rows(result: Comparison) -> list[Row]:
    """The human row, the systems from the best down, then the controls."""
    systems = result.systems
    keys = [HUMAN, *(row.key for row in systems), DEAF, *(shuffled_key(s.name) for s in systems)]
    return [row for key in keys if (row := result.row(key))]


def scores_table(result: Comparison) -> Table:
    def cell(row: Row, column: str) -> Cell:
        if column not in row.scores:
            return None
        rivals = [system.scores[column] for system in result.systems]
        is_best = row.kind == "system" and len(rivals) > 1 and row.scores[column] == max(rivals)
        return Estimate(row.scores[column], row.intervals.get(column), is_best)

    note = _("Clips: %(clips)s. In brackets, 95%% bootstrap intervals.") % {
        "clips": f"{len(result.clips):,}"
    }
    if deaf := result.row(DEAF):
        note += " " + _("The deaf baseline says “%(sentence)s” for every clip.") % {
            "sentence": deaf.name
        }
    if sentence := result.deaf_sentences.get("semantic"):
        note += " " + _("For Semantic it says “%(sentence)s”.") % {"sentence": sentence}
    return Table(
        "scores",
        _("Automatic scores"),
        [_("System"), *(LABELS[column] for column in result.columns)],
        [
            [row_name(row), *(cell(row, column) for column in result.columns)]
            for row in ranked_rows(result)
        ],
        f"{note} {result.signature}",
    )


def interval_chart(result: Comparison, column: str, width: float = 7.5) -> str:
    """One metric's scores and intervals as an SVG, with a row for each system and control."""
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


def tests_table(result: Comparison, column: str) -> Table:
    def conclusion(gap: Gap) -> str:
        if not gap.is_clear:
            return _("Could be chance")
        return _("Clearly higher") if gap.difference > 0 else _("Clearly lower")

    rows = ranked_rows(result)
    rows.append(rows.pop(0))  # The human row goes last, so it is always "compared with".
    return Table(
        f"paired-tests-{column.replace('_', '-')}",
        _("Paired tests on %(metric)s") % {"metric": LABELS[column]},
        [_("System"), _("Compared with"), _("Difference"), "p", _("Conclusion")],
        [
            [
                row_name(first),
                row_name(second),
                Estimate(gap.difference, gap.interval),
                PValue(gap.p),
                conclusion(gap),
            ]
            for index, first in enumerate(rows)
            for second in rows[index + 1 :]
            if (gap := result.gap(first.key, second.key, column))
        ],
        _(
            "Two-sided permutation tests on the same clips. Between systems, p is corrected for "
            "the number of pairs by Holm's method."
        ),
    )


def repetition_table(result: Comparison) -> Table:
    def cells(row: Row) -> list[Cell]:
        figures = row.repetition
        return [
            row_name(row),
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
            [language, row_name(row), *map(row.scores.get, METRICS["bleu"])]
            for language, result in results.items()
            for row in ranked_rows(result)
            if len(results) > 1 and row.kind != "shuffled"
        ],
        " ".join(f"{name}: {result.signatures['bleu_4']}" for name, result in results.items()),
    )
