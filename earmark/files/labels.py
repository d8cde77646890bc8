"""Reads captions from a file, a folder of sidecar files, or lists, dicts and data frames."""

import json
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

from earmark.errors import InputError
from earmark.files.choosing import ColumnChoice, Where, require_headings, warn_if_one_clip
from earmark.files.documents import TURN, read_records
from earmark.files.grids import Column, Grid, Problem, Row, in_row, places_of, text_at
from earmark.files.headings import CAPTION, LABELS, SCORE, Aliases, LabelAliases, is_caption
from earmark.files.label_columns import LabelChooser
from earmark.files.label_rows import ClipFacts, Label, LabelFile
from earmark.files.opening import SUBTITLE_SUFFIXES, open_grid
from earmark.files.timed import TimedChooser, given_labels, is_about_one_recording
from earmark.files.timed_layouts import TEXTGRID_SUFFIX, TIMED_ONLY
from earmark.messages import Message, phrase

# A path; captions by clip; captions in the clips' order; rows as dicts; or a pandas data frame.
Source: TypeAlias = str | os.PathLike[str] | Mapping[Any, Any] | Iterable[Any] | LabelFile

_SIDECAR_SUFFIXES = (".txt", ".json", *SUBTITLE_SUFFIXES, TEXTGRID_SUFFIX)
# Beyond its recording's name: what Raven, Audacity or Praat add, or the language of subtitles.
_SIDECAR_ENDING = re.compile(
    r"\.Table\.\d+\.selections\.txt$|(\.[a-z]{2}(-\w+)?)?\.(srt|vtt)$|\.audacity\.txt$|\.TextGrid$",
    re.I,
)


def read_labels(
    path: Path,
    *,
    encoding: str | None = None,
    name: str = "",
    candidates: bool = False,
    mapping: Mapping[str, str] | None = None,
    where: Where | None = None,
    strict: bool = True,
    by_row: bool = False,
    timed: bool = False,
) -> LabelFile:
    """Reads the captions in a file of any layout, or in a folder with a text file for each clip.

    With `candidates` it reads a system's captions, and otherwise references. `name` is what errors
    call the file. `mapping` gives roles by heading, and `where` chooses rows. Unless `strict`, they
    are for several files, and what is not for this one is passed over. With `by_row`, the file has
    both references and candidates, and needs no names. With `timed`, times are events of whole
    clips, and otherwise parts of recordings. The result's `problems` include its `warnings`. Raises
    an `AmbiguousFileError` if the file does not say how to read it.
    """
    mapping = mapping or {}
    grid = open_labels(path, name, encoding, mapping, candidates=candidates, timed=timed)
    how = {"candidates": candidates, "strict": strict, "by_row": by_row, "timed": timed}
    return read_grid(grid, mapping, where, **how)


def open_labels(
    path: Path,
    name: str,
    encoding: str | None,
    mapping: Mapping[str, str],
    *,
    candidates: bool,
    timed: bool = False,
) -> Grid:
    """The first step of `read_labels`: the header and the rows."""
    if path.is_dir():
        grid = _open_folder(path, encoding, timed)
    else:
        grid = _open(path, name or path.name, "", LABELS, encoding, mapping, timed)
    if candidates:
        _keep_last_turns(grid)
    return grid


def read_grid(
    grid: Grid,
    mapping: Mapping[str, str],
    where: Where | None = None,
    *,
    candidates: bool,
    strict: bool = True,
    by_row: bool = False,
    timed: bool = False,
) -> LabelFile:
    """The second step of `read_labels`: chooses the columns, and reads the rows."""
    chooser = (TimedChooser if timed else LabelChooser)(grid, LABELS, candidates=candidates)
    mapping = mapping if strict else chooser.own_roles(mapping, has_both=by_row)
    chooser.choose(mapping, where or {}, strict=strict)
    chooser.require_captions()
    file = _read(chooser, needs_names=not by_row and grid.layout != "lines")
    for each in (file, *file.systems.values()):
        each.problems[:0] = [Problem(grid.header_row, warning) for warning in each.warnings]
    return file


def read_for_import(
    path: Path,
    name: str,
    *,
    recording: str = "",
    encoding: str | None = None,
    mapping: Mapping[str, str] | None = None,
    where: Where | None = None,
    strict: bool = True,
    questions: Mapping[str, Sequence[str]] | None = None,
    timed: bool = False,
    **spellings: Container[str],
) -> LabelFile:
    """As `read_labels`, but also takes a table that only describes clips.

    A file beside a `recording` of its name need not name it. `questions` has the wordings of the
    project's questions by key, and `spellings` are `RowReader`'s `real_names` and `languages`.
    """
    aliases, mapping = LabelAliases(questions or {}), mapping or {}
    grid = _open(path, name, recording, aliases, encoding, mapping, timed)
    chooser = (TimedChooser if timed else LabelChooser)(grid, aliases)
    chooser.choose(mapping, where or {}, strict=strict)
    roles = set(chooser.roles.values())
    is_metadata = roles & {"licence", "author", *(() if chooser.free() else ("scene", "source"))}
    is_answered = not chooser.free("") and any(places_of(chooser.grid.header, h) for h in mapping)
    if not (is_metadata or is_answered):
        chooser.require_captions()
    return _read(chooser, needs_names=True, **spellings)


def check_headings(asked: Iterable[str], files: Sequence[LabelFile]) -> None:
    """Raises if none of the files has a column that a mapping or a `where` names."""
    headings = list(dict.fromkeys(column.heading for file in files for column in file.previews))
    require_headings(", ".join(file.name for file in files), asked, headings)


def _read(chooser: LabelChooser, *, needs_names: bool, **spellings: Container[str]) -> LabelFile:
    if needs_names:
        chooser.require("file_name")
    grid, roles = chooser.unfolded(lambda role: is_caption(role) or role == SCORE)
    if not grid.rows:
        raise InputError("%(name)s has a header but no rows.", name=grid.name)
    columns = chooser.finish()
    if "file_name" not in roles:
        rows = [Row(number, [str(number), *cells]) for number, cells in grid.rows]
        grid, roles = replace(grid, header=["row", *grid.header], rows=rows), ["file_name", *roles]

    def read(name: str, rows: list[Row], roles: Sequence[str]) -> LabelFile:
        file = LabelFile(name, _layout_of(grid, roles), columns, rows=len(rows))
        file.problems, file.warnings = [*grid.problems], [*grid.warnings]
        own = replace(grid, name=name, rows=rows, problems=file.problems, warnings=file.warnings)
        file.previews, file.rivals = chooser.previews(), chooser.rivals
        chooser.reader(file, own, roles, **spellings).read_all()
        if len(file.clips) == 1 and grid.layout != "sidecar":
            warn_if_one_clip(own, {label.row: label.file_name for label in file.labels})
        return file

    file = read(grid.name, grid.rows, roles)
    for name, rows, kept in _systems(grid, roles) if chooser.candidates else ():
        file.systems[name] = read(f"{grid.name} ({name})", rows, kept)
    return file


def _layout_of(grid: Grid, roles: Sequence[str]) -> str:
    if not any(map(is_caption, roles)):
        return "metadata"
    is_audiofolder = grid.name.rpartition("/")[2].startswith("metadata.")
    return grid.layout or ("audiofolder" if is_audiofolder else "table")


def _systems(grid: Grid, roles: Sequence[str]) -> Iterator[tuple[str, list[Row], Sequence[str]]]:
    """Each system's name, rows and roles, if there is a system column or a column for each."""
    places = [place for place, role in enumerate(roles) if role == CAPTION]
    if "system" in roles:
        by_system = defaultdict(list)
        for row in grid.rows:
            by_system[text_at(row.cells, roles.index("system"))].append(row)
        for name, rows in by_system.items():
            yield name or grid.name, rows, roles
    elif len(places) > 1:  # Whose scores or tokens another column has is not known.
        shared = [role * (role not in (CAPTION, SCORE, "tokens")) for role in roles]
        for place in places:
            yield grid.header[place], grid.rows, [*shared[:place], CAPTION, *shared[place + 1 :]]


def _keep_last_turns(grid: Grid) -> None:
    """A system's caption is its last answer in a chat."""
    last = {row.number: row for row in grid.rows}
    if TURN in grid.header and len(last) < len(grid.rows):
        text = phrase("each chat's last answer was read. Earlier answers left out: %(count)s.")
        grid.warn(Message(text, count=len(grid.rows) - len(last)))
        grid.rows = list(last.values())


# Sidecar files lie beside a recording of the same name, and so need not name it.


def sidecar_stem(name: str) -> str:
    """The name, without its suffix, of the recording that a file of this name would be about."""
    stem = _SIDECAR_ENDING.sub("", name)
    return stem if stem != name else name.removesuffix(PurePosixPath(name).suffix)


def _open(
    path: Path,
    name: str,
    clip: str,
    aliases: Aliases,
    encoding: str | None,
    mapping: Mapping[str, str],
    timed: bool,
) -> Grid:
    """The file's rows. If it is a sidecar of the recording `clip`, they are given that name."""
    if _SIDECAR_ENDING.search(name):
        clip = clip or PurePosixPath(sidecar_stem(name)).name
    if is_named := "file_name" in map(aliases.role, mapping.values()):
        clip = ""
    grid = open_grid(
        path,
        aliases.is_heading,
        encoding=encoding,
        name=name,
        mapped=mapping,
        is_one_clip=bool(clip),
        timed=timed,
    )
    if timed and not (clip or is_named) and is_about_one_recording(grid, aliases):
        clip = PurePosixPath(sidecar_stem(name)).name
    is_naming = grid.layout in TIMED_ONLY and "file_name" in grid.header
    if clip and not (is_naming or _names_its_clips(grid, aliases)):
        grid.header, grid.layout = ["file_name", *grid.header], "sidecar"
        grid.rows = [Row(number, [clip, *cells]) for number, cells in grid.rows]
    return grid


def _names_its_clips(grid: Grid, aliases: Aliases) -> bool:
    columns = ((Column(grid, i), aliases.meaning(heading)) for i, heading in enumerate(grid.header))
    return grid.header == ["1", "2"] or any(
        (own.role in ("", "file_name") and c.holds_recordings) or (own.names_clips and c.varies)
        for c, own in columns
    )


def _open_folder(folder: Path, encoding: str | None, timed: bool) -> Grid:
    """One table of all the sidecar files in a folder."""
    whole, records = Grid(folder.resolve().name, layout="sidecar"), []
    paths = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in _SIDECAR_SUFFIXES)
    for number, path in enumerate(paths, start=1):
        name = path.relative_to(folder).as_posix()
        grid = _open(path, name, sidecar_stem(name), LABELS, encoding, {}, timed)
        if grid.layout == "sidecar":
            records += [(number, dict(zip(grid.header, r.cells, strict=False))) for r in grid.rows]
            whole.warnings += grid.all_warnings()
    if not records:
        raise InputError("%(name)s holds no .txt or .json file about one clip.", name=whole.name)
    read_records(whole, records)
    return whole


# Lists, dicts and data frames are read as if they were a file.


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_table(source: Any) -> bool:
    """Whether it has columns, which are then chosen as a file's are."""
    if isinstance(source, Mapping):
        return "file_name" in source
    is_rows = isinstance(source, list | tuple) and any(isinstance(r, Mapping) for r in source[:1])
    return is_path(source) or is_rows or hasattr(source, "columns")


def read_source(
    source: Any, name: str, *, clips: Iterable[str] | None = None, **options: Any
) -> LabelFile:
    """The captions in `source`. `name` is what messages call one that is not a file.

    Captions that name no clip are numbered from 0, or else go with `clips` in their order. The
    `options` are those of `read_labels`.
    """
    if isinstance(source, LabelFile):
        return source
    if is_table(source):
        with as_file(source) as path:
            return read_labels(path, name="" if is_path(source) else name, **options)
    if hasattr(source, "items"):
        names, captions = [str(clip) for clip, _ in source.items()], [x for _, x in source.items()]
    else:
        captions = list(source)
        names = list(map(str, range(len(captions))) if clips is None else clips)
    if len(names) != len(captions):
        raise InputError(
            "%(name)s has %(count)s captions for %(clips)s clips. Give one for each clip, or a "
            "dict by the clips' names.",
            name=name,
            count=len(captions),
            clips=len(names),
        )
    file = LabelFile(name, "table", ColumnChoice(name, {}, []))
    for row, (clip, own) in enumerate(zip(names, captions, strict=True), 1):
        file.clips[clip] = ClipFacts(row)
        labels, problems = None, list[Message]()
        if options.get("timed"):
            labels, problems = given_labels(
                row, clip, own, is_reply=bool(options.get("candidates"))
            )
        if labels is None:
            labels = [Label(row, clip, text) for text in texts_of(name, clip, own)]
        file.labels += labels
        file.problems += [Problem(row, in_row(name, row, each)) for each in problems]
    if file.labels and not file.has_events:  # Plain captions were not meant to have times.
        file.problems.clear()
    return file


@contextmanager
def as_file(table: Any) -> Iterator[Path]:
    """The path itself, or that of a temporary JSON file with the table's rows."""
    if is_path(table):
        yield Path(table).expanduser()
        return
    if hasattr(table, "to_json"):
        has_names = any(table.index.names) or table.index.dtype.kind not in "iu"
        frame = table.reset_index() if has_names else table
        text = frame.to_json(orient="records", double_precision=15)
    else:
        if isinstance(table, Mapping):  # Of columns.
            table = [zip(table, row, strict=True) for row in zip(*table.values(), strict=True)]
        text = json.dumps([dict(row) for row in table], default=str)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rows.json")).write_text(text, "utf-8")
        yield path


def texts_of(name: str, clip: str, captions: object) -> list[str]:
    """A clip's captions, given as one text, as several or as None, without the empty ones."""
    is_several = isinstance(captions, Iterable) and not isinstance(captions, str)
    texts: list[str] = []
    for caption in captions if is_several else [captions]:  # type: ignore[attr-defined]
        if isinstance(caption, str):
            texts += filter(None, [caption.strip()])
        elif caption is not None and caption == caption:  # pandas has NaN for a missing one.
            template = phrase("In %(name)s, a caption of %(clip)s is not text but %(type)s.")
            raise InputError(template, name=name, clip=clip, type=type(caption).__name__)
    return texts
