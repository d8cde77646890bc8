"""The tables of a `ScoringResult`: systems beside people and controls, and each clip's scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from earmark.messages import phrase
from earmark.metrics.registry import LABELS, are_all_timed, is_lower_better, label_of
from earmark.metrics.support import words_table
from earmark.scoring.findings import common_clip_notes, unbeaten_controls, undefined_notes
from earmark.scoring.results import DEAF, HUMAN, ScoreRow, ScoringResult, shuffled_key, untimed_key
from earmark.tables import Cell, Estimate, Mean, Table

Translate = Callable[[str], str]

LISTENS, BELOW_PEOPLE, ABOVE_PEOPLE = "*", "†", "‡"
_MARKS = {
    LISTENS: phrase("clearly better than its controls"),
    BELOW_PEOPLE: phrase("clearly worse than the references"),
    ABOVE_PEOPLE: phrase("clearly better than the references"),
}


def scores_table(
    result: ScoringResult,
    translate: Translate = str,
    *,
    percent: bool = False,
    intervals: bool = True,
) -> Table:
    """A column that could not be computed is empty, and the note says why.

    The version for a paper has no such column and no shuffled rows, and a shorter note.
    """
    scale = 100 if percent else 1

    def cell(row: ScoreRow, column: str) -> Cell:
        if column not in row.scores:
            return None
        ends = [end * scale for end in row.intervals.get(column, ())]
        return Estimate(
            row.scores[column] * scale,
            (ends or None) if intervals else (),
            best=_is_among_best(result, row, column),
            marks=_marks(result, row, column),
            digits=1 if percent else 3,
        )

    def title(column: str) -> str:
        count = result.column_clips.get(column)
        return label_of(column) if count is None else f"{label_of(column)} (n = {count:,})"

    def table(rows: Sequence[ScoreRow], asked: Sequence[str], more_notes: Iterable[str]) -> Table:
        columns = [each for each in dict.fromkeys([*LABELS, *asked]) if each in asked]
        cells = [[cell(row, column) for column in columns] for row in rows]
        estimates = [each for row in cells for each in row if isinstance(each, Estimate)]
        notes = [*_legend(result, estimates, translate, percent), *more_notes]
        return Table(
            "scores",
            translate(phrase("Automatic scores")),
            [translate(phrase("System")), *map(title, columns), translate(phrase("Mean length"))],
            [
                [row_name(row, translate), *own, Mean(row.repetition.length)]
                for row, own in zip(rows, cells, strict=True)
            ],
            " ".join([*notes, *[result.signature] * bool(LABELS.keys() & asked)]),
        )

    rows = ranked_rows(result)
    kept = [row for row in rows if row.kind != "shuffled" and row.scores]
    filled = [column for column in result.columns if any(column in row.scores for row in kept)]
    return replace(
        table(rows, [*result.columns, *result.undefined], _caveats(result, translate)),
        for_paper=table(kept, filled, _controls(result, translate)),
    )


def commonest_table(result: ScoringResult, translate: Translate = str) -> Table:
    """Each system's inventions and omissions. It has no rows unless `support` was computed."""
    systems = {row_name(row, translate): row.commonest for row in result.systems if row.commonest}
    return words_table(systems, translate)


def systems_per_clip(result: ScoringResult) -> tuple[list[str], Iterator[list[object]]]:
    """The header and rows for the systems or, without any, for people.

    With several systems, a `system` column names each row's. A note that is a list is joined by |.
    """
    rows = [row for row in result.rows if row.kind == "system"] or [result.human]
    notes = list(result.notes.get(rows[0].key, {}))
    is_named = len(rows) > 1

    def cells() -> Iterator[list[object]]:
        for row in rows:
            scores = [result.per_clip[row.key][column] for column in result.columns]
            texts = [map(note_cell, result.notes[row.key][name]) for name in notes]
            blanks = [[None] * len(result.clips) for _ in result.undefined]
            for clip, *values in zip(result.clips, *scores, *blanks, *texts, strict=True):
                yield [clip, *[row.name] * is_named, *values]

    header = ["file_name", *["system"] * is_named, *result.columns, *result.undefined, *notes]
    return header, cells()


def note_cell(note: object) -> object:
    """A list is joined by |. Of a timeline, that is the spans that are not right."""
    if isinstance(note, dict):
        note = [
            "{}: {} ({:g}–{:g} s)".format(
                each["status"],
                each["caption"] or each["reference_caption"],
                *(each["span"] or each["reference_span"]),
            )
            for each in note["spans"]
            if each["status"] != "right"
        ]
    return "|".join(map(str, note)) if isinstance(note, list) else note


def ranked_rows(result: ScoringResult) -> list[ScoreRow]:
    """The human row, the systems from the best down, then the controls."""
    systems = result.systems
    controls = (key(system.name) for key in (untimed_key, shuffled_key) for system in systems)
    keys = [HUMAN, *(row.key for row in systems), DEAF, *controls]
    return [row for key in keys if (row := result.row(key))]


def row_name(row: ScoreRow, translate: Translate = str) -> str:
    controls = {"human": translate(phrase("Human")), "deaf": translate(phrase("Deaf baseline"))}
    if row.kind == "human" and row.name:
        return translate(phrase("References"))
    if row.kind == "shuffled":
        return translate(phrase("%(system)s, shuffled")) % {"system": row.name}
    if row.kind == "untimed":
        return translate(phrase("%(system)s, times ignored")) % {"system": row.name}
    return controls.get(row.kind) or system_name(row.name, controls.values(), translate)


def system_name(name: str, taken: Iterable[str], translate: Translate = str) -> str:
    """A system's name, marked as such where it reads like the label of another row."""
    is_taken = name.casefold() in map(str.casefold, taken)
    return translate(phrase("%(name)s (a system)")) % {"name": name} if is_taken else name


def _is_among_best(result: ScoringResult, row: ScoreRow, column: str) -> bool:
    """Whether the row is the best of several systems, or not clearly worse than the best."""
    rivals = [system for system in result.systems if column in system.scores]
    if row.kind != "system" or len(rivals) < 2:
        return False
    best = (min if is_lower_better(column) else max)(rivals, key=lambda each: each.scores[column])
    return not result.beats(best.key, row.key, column)


def _marks(result: ScoringResult, row: ScoreRow, column: str) -> str:
    if row.kind != "system":
        return ""
    return (
        LISTENS * (not unbeaten_controls(result, row, column))
        + BELOW_PEOPLE * result.beats(HUMAN, row.key, column)
        + ABOVE_PEOPLE * result.beats(row.key, HUMAN, column)
    )


def _legend(
    result: ScoringResult, estimates: list[Estimate], translate: Translate, percent: bool
) -> Iterator[str]:
    if 0 < result.recordings < len(result.clips):
        yield translate(phrase("Recordings: %(count)s.")) % {"count": f"{result.recordings:,}"}
    yield translate(phrase("Clips: %(clips)s. Lengths are in tokens.")) % {
        "clips": f"{len(result.clips):,}"
    }
    if percent:
        yield translate(phrase("Scores are multiplied by 100."))
    if any(each.interval for each in estimates):
        yield translate(phrase("In brackets, 95%% confidence intervals.")) % {}
    if has_bold := any(each.best for each in estimates):
        yield translate(phrase("In bold, the best system and those not clearly worse than it."))
    marks = {mark for each in estimates for mark in each.marks}
    yield from (f"{mark}: {translate(text)}." for mark, text in _MARKS.items() if mark in marks)
    if has_bold or marks:
        yield translate(phrase("“Clearly” means p < 0.05 in a paired test."))
    if has_bold and len(result.systems) > 2:
        yield translate(phrase("Tests between systems have Holm's correction."))
    yield from common_clip_notes(result, translate)


def _controls(result: ScoringResult, translate: Translate) -> Iterator[str]:
    if result.row(DEAF):
        yield translate(phrase("The deaf baseline is a fixed sentence, chosen without any audio."))
    if any(row.kind == "shuffled" for row in result.rows):
        yield translate(phrase("A system's controls include its own captions, shuffled."))
    yield from about_untimed(result, translate)


def about_untimed(result: ScoringResult, translate: Translate) -> Iterator[str]:
    if any(row.kind == "untimed" for row in result.rows):
        yield translate(
            phrase(
                "With times ignored, a system's sentences last the whole clip, follow one another "
                "evenly, or take another clip's times, whichever scores highest. Shuffled, each "
                "clip gets another clip's events."
            )
        )


def _caveats(result: ScoringResult, translate: Translate) -> Iterator[str]:
    if deaf := result.row(DEAF):
        template = phrase("The deaf baseline says “%(sentence)s” for every clip.")
        if result.is_deaf_from_references:
            template = phrase(
                "The deaf baseline says “%(sentence)s”, one of the references, for every clip but "
                "those of its own recording, which get another."
            )
        yield translate(template) % {"sentence": deaf.name}
    if sentence := result.deaf_sentences.get("semantic"):
        yield translate(phrase("For Semantic it says “%(sentence)s”.")) % {"sentence": sentence}
    if given := [column for column in result.columns if column not in LABELS]:
        template = phrase("From the systems' files: %(all)s.")
        yield translate(template) % {"all": ", ".join(given)}
    yield from undefined_notes(result, translate)
    yield from about_untimed(result, translate)
    if result.protocol == "paper" and not are_all_timed(result.columns):
        yield translate(
            phrase(
                "These numbers cannot be compared with those of other papers, which use the coco "
                "protocol and ptb tokens (--preset dcase)."
            )
        )
