"""A leaderboard's findings, tables and chart, for its page, its reports and its downloads."""

from collections import Counter
from collections.abc import Iterator

from django.utils.translation import gettext as _

from captioning.systems import training_overlap
from earmark import charts
from earmark.charts import PALETTE, Interval
from earmark.metrics.registry import LABELS, METRICS, label_of
from earmark.scoring.findings import Finding, Findings
from earmark.scoring.results import Gap, ScoreRow, ScoringResult
from earmark.scoring.tables import commonest_table, ranked_rows, row_name, scores_table
from earmark.tables import Cell, Estimate, Mean, PValue, Share, Table
from evaluation.models import Leaderboard
from projects.languages import language_name

COLOURS = {
    "system": PALETTE[0],
    "deaf": PALETTE[1],
    "human": PALETTE[2],
    "shuffled": PALETTE[5],
    "untimed": PALETTE[5],
}
_IDENTITY = ("protocol", "tokenizer", "clips", "references")


class LeaderboardFindings(Findings):
    def __init__(self, leaderboard: Leaderboard, result: ScoringResult) -> None:
        super().__init__(result, _)
        self._leaderboard = leaderboard

    def call_outs(self) -> list[Finding]:
        found = [*data_findings(self._leaderboard, self._result), *super().call_outs()]
        return sorted(found, key=lambda finding: finding.tone != "warning")


def data_findings(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[Finding]:
    snapshot, split = leaderboard.snapshot, leaderboard.split
    generated = snapshot.generated_captions.get(split)
    if generated and not snapshot.project.is_generated:  # A demo says so on every page.
        text = _(
            "Captions in this split that a machine wrote, and that count as references: %(count)s. "
            "A system that wrote any of them is scored against itself."
        )
        yield Finding("warning", text % {"count": f"{generated:,}"})
    yield from draft_findings(leaderboard)
    yield from system_findings(leaderboard, result)
    total = snapshot.splits[split]
    audible = snapshot.clips.filter(split=split, has_media=True).count()
    if leaderboard.clips == Leaderboard.Clips.WITH_AUDIO:
        text = _(
            "Of the split's %(total)s clips, the %(audible)s that have a recording are scored."
        )
    elif 0 < audible < total:
        text = _(
            "All %(total)s clips of the split are scored, though only %(audible)s have a recording "
            "here. To compare models on those alone, score again and choose them."
        )
    else:
        return
    yield Finding("note", text % {"total": f"{total:,}", "audible": f"{audible:,}"})


def system_findings(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[Finding]:
    """Says which systems may have heard the clips before, and which clips some were not given."""
    uploaded = leaderboard.snapshot.project.runs.filter(is_uploaded=True)
    keys = {run.captioner_key for run in uploaded}
    text = _(
        "%(system)s was trained elsewhere. If it has heard these clips before, its scores flatter "
        "it."
    )
    for system in leaderboard.systems.select_related("run"):
        if system.made_by in keys:
            yield Finding("warning", text % {"system": system})
        if warning := training_overlap(system):
            yield Finding("warning", warning)
    if result.withheld:
        text = _(
            "Clips that count for no system, because they are private or were when a system was "
            "made: %(count)s."
        )
        yield Finding("note", text % {"count": f"{result.withheld:,}"})


def draft_findings(leaderboard: Leaderboard) -> Iterator[Finding]:
    """Says which references began as drafts, and what was done about their captioners."""
    if not leaderboard.snapshot.drafted_captions.get(leaderboard.split):
        return
    clips = leaderboard.snapshot.stream_clips(leaderboard.split)
    counts = Counter(c.drafted_by for clip in clips for c in clip.captions_in(leaderboard.language))
    if not (names := sorted(filter(None, counts))):
        return
    figures = {"count": f"{counts.total() - counts['']:,}", "names": ", ".join(names)}
    if leaderboard.references == Leaderboard.References.UNDRAFTED:
        text = _("References that began as drafts by %(names)s were left out: %(count)s.")
        yield Finding("note", text % figures)
        return
    text = _(
        "References that began as drafts by %(names)s, which people accepted or edited: %(count)s."
    )
    yield Finding("note", text % figures)
    if leaderboard.references == Leaderboard.References.INSISTED:
        text = _(
            "%(system)s was scored against references that it drafted (%(count)s), which favours "
            "it."
        )
    else:
        text = _("%(system)s was not scored here, because it drafted references (%(count)s).")
    for system in leaderboard.drafters:
        yield Finding("warning", text % {"system": system, "count": f"{system.drafted:,}"})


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


def interval_chart(result: ScoringResult, column: str, width: float = 5.2) -> str:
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
    rows.sort(key=lambda row: row.kind == "human")  # So that it is always "compared with".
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
    def cells(row: ScoreRow) -> list[Cell]:
        figures = row.repetition
        return [
            row_name(row, _),
            figures.non_empty,
            figures.distinct_sentences,
            figures.distinct_words,
            Mean(figures.mean_tokens),
            *(
                None if share is None else Share(share)
                for share in (figures.top_10_shared, figures.top_30_shared)
            ),
        ]

    rows = [cells(row) for row in [result.human, *result.systems]] if result.references else []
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
        rows,
        _(
            "The last two columns: how many of the references' most frequent "
            "words are also the system's."
        ),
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
