"""A comparison's values for each clip, as the rows of a spreadsheet."""

from collections.abc import Iterator

from earmark.scoring.results import ScoringResult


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

    return [
        "file_name",
        *["system"] * is_named,
        *result.columns,
        *result.undefined,
        *notes,
    ], cells()


def note_cell(note: object) -> object:
    return "|".join(map(str, note)) if isinstance(note, list) else note
