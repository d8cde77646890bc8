"""The one reader of label files, for pages, the API and every command."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from annotation.formats.columns import (
    Vocabulary,
    check_roles,
    is_metadata,
)
from annotation.formats.contents import LabelFile
from annotation.formats.grids import Grid, Problem, Row, fold
from annotation.formats.names import has_media_suffix
from annotation.formats.rows import RowReader
from annotation.formats.tables import missing_column, open_grid
from ml.errors import InputError


def read_labels(
    path: Path,
    *,
    encoding: str | None = None,
    name: str = "",
    candidates: bool = False,
) -> LabelFile:
    """Reads the captions in a file of any layout. `name` is what errors call the file.

    With `candidates`, a `caption_predicted` column wins over references that stand beside it.
    """
    grid, roles = open_labels(path, Vocabulary({}, candidates), encoding=encoding, name=name)
    check_roles(grid, roles, captions_required=True)
    if grid.doubt:
        grid.problems.append(Problem(grid.header_row, grid.doubt))
    return _labels_from(grid, roles, ())


def open_labels(
    path: Path,
    vocabulary: Vocabulary,
    *,
    encoding: str | None = None,
    name: str = "",
    mapping: Mapping[str, str] | None = None,
) -> tuple[Grid, list[str]]:
    """The file's cells and a role for each column. `mapping` overrules, heading by heading."""
    grid = open_grid(
        path, lambda h: vocabulary.meaning(h) is not None, encoding=encoding, name=name
    )
    if grid.header_row and any(map(has_media_suffix, grid.header)):  # The file has no header.
        grid.rows.insert(0, Row(grid.header_row, grid.header))
        grid.header = [str(number) for number in range(1, len(grid.header) + 1)]
    folded = [fold(heading) for heading in grid.header]

    def key_of(heading: str) -> str:
        """Exact where headings differ only in a note, as "Caption (English)" may."""
        return fold(heading) if fold(heading) and folded.count(fold(heading)) == 1 else heading

    chosen = {key_of(heading): role for heading, role in (mapping or {}).items()}
    keys = [key_of(heading) for heading in grid.header]
    for heading in mapping or ():
        if key_of(heading) not in keys:
            raise missing_column(grid, heading)
    return grid, [
        chosen.get(key, "" if role in chosen.values() else role)
        for key, role in zip(keys, vocabulary.guess(grid), strict=True)
    ]


def labels_or_metadata_from(
    grid: Grid, roles: Sequence[str], *, mapped: bool, real_names: Container[str] = ()
) -> LabelFile:
    """As `read_labels`, but also takes a table that only describes clips.

    A name loses the spaces around it unless it is among `real_names`: some files do have them.
    """
    check_roles(grid, roles, captions_required=not (mapped or is_metadata(roles)))
    return _labels_from(grid, roles, real_names)


def _labels_from(grid: Grid, roles: Sequence[str], real_names: Container[str]) -> LabelFile:
    if not grid.rows:
        raise InputError("%(name)s has a header but no rows.", name=grid.name)
    reader = RowReader(grid, roles, real_names)
    for number, cells in grid.rows:
        try:
            reader.read(number, cells)
        except InputError as error:
            reader.file.problems.append(Problem(number, error.with_traceback(None)))
    reader.file.problems.sort(key=lambda problem: problem.row)
    return reader.file
