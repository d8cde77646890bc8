"""Parses JSON and YAML, and reduces nested and keyed documents to rows.

Every value stays the text that it was written as. A key that names a clip becomes the column
`key`. A nested field is named by its path, such as `annotations.worker`. Each item of a nested
list of captions or ratings, and each answer in a chat, becomes a row of its own.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import starmap
from typing import Any

import yaml

from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files.grids import UNSTORABLE, Cell, Grid, IsHeading, Row, check_size, fold
from earmark.files.headings import LABELS, PREDICTED, REFERENCE, names_captions
from earmark.files.values import COMMON_SPLITS
from earmark.messages import phrase

Record = dict[str, Any]
Records = Iterable[tuple[int, Any]]  # Each with its number.

TURN = "turn"  # The column that numbers the answers of a chat that has several.
KEY = "key"
_SPLIT = re.compile(rf"({'|'.join(COMMON_SPLITS)}|fold)[-_ ]?(\d{{0,2}}|set)", re.I)
_OWN_VALUE = ("path", "caption", "text", "sentence", "value")  # `{"text": x}` is as good as x.
_SPANS = ("timestamp", "timestamps", "segment", "segments", "span", "spans", "interval")
# Lists whose items each say what they are: the turns of a chat, and the parts of one turn.
_TAGS = (("role", "content"), ("from", "value"))
_SPEAKERS = {"human": "user", "system": "instruction", "gpt": "assistant", "model": "assistant"}
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_SPACE = re.compile(r"[\s\ufeff]*")


class _YamlLoader(yaml.composer.Composer, yaml.CBaseLoader):
    """libyaml's parser for speed, under Python's composer, which survives deep nesting."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)


def parse(text: str, *, is_yaml: bool) -> Any:
    """The document, or for JSON Lines the list of them, whatever the file is called."""
    values, position = [], 0
    try:
        if is_yaml:
            return _YamlLoader(text).get_single_data()
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = _DECODER.raw_decode(text, space.end())
            values.append(value)
            check_size(len(values))
    except json.JSONDecodeError as error:
        raise invalid_json(error) from error
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError("it is not valid YAML: %(cause)s.", cause=cause) from error
    return values[0] if len(values) == 1 else values


def invalid_json(error: json.JSONDecodeError, lines_before: int = 0) -> InputError:
    near = " ".join(error.doc[max(0, error.pos - 20) : error.pos + 20].split())
    text = phrase("line %(line)s is not valid JSON near “%(near)s”: %(cause)s.")
    return InputError(text, line=lines_before + error.lineno, near=near, cause=error.msg)


def read_records(grid: Grid, records: Records, is_content: IsHeading = names_captions) -> None:
    """`is_content` tells the fields, such as captions, for which a nested list gives rows."""
    is_content = lru_cache(maxsize=1024)(is_content)  # Asked for every field of every record.
    columns: dict[str, None] = {}
    rows: list[Row] = []
    for number, nested in records:
        if not isinstance(nested, dict):
            raise InputError("row %(row)s is not a record with named fields.", row=number)
        flats = (flat for turn in _turns(nested) for flat in _flat(turn, is_content))
        for record in [nested] if _all(str, nested.values()) else flats:
            columns |= dict.fromkeys(record)
            check_size(len(rows) + 1, len(columns))
            cells = [_cell(record.get(key)) for key in columns]
            if UNSTORABLE.search("".join(map("".join, [*cells, *record]))):
                raise InputError("row %(row)s has a damaged character.", row=number)
            if any(cells):
                rows.append(Row(number, cells))
    grid.header, grid.rows = list(columns), rows


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return value
    return [_scalar(item) for item in value] if isinstance(value, list) else _scalar(value)


def _scalar(value: Any) -> str:
    if isinstance(value, list):  # One of several captions, as its tokens.
        return " ".join(item for item in value if isinstance(item, str))
    if isinstance(value, dict):  # How Hugging Face writes audio.
        value = value.get("path")
    if isinstance(value, bool):
        return json.dumps(value)
    return value if isinstance(value, str) else ""


def top_records(document: Any, is_heading: IsHeading) -> Iterable[Any]:
    """The document's records, which may still be nested."""
    if isinstance(document, list):
        return _listed(document, is_heading)
    if not isinstance(document, dict) or not document:
        raise InputError("it holds no table.")
    values = list(document.values())
    if isinstance(document.get("columns"), list) and _is_list_of(list, document.get("data")):
        header = [str(column) for column in document["columns"]]
        return (dict(zip(header, row, strict=False)) for row in document["data"])
    if any(isinstance(value, str) and has_media_suffix(value) for value in values):
        return [document]  # JSON Lines with a single line.
    if wrapped := _wrapper_key(document, is_heading):
        return _renamed_by_key(wrapped, top_records(document[wrapped], is_heading))
    is_indexed = _all(dict, values) and all(map(str.isdecimal, values[0]))
    if is_indexed or _has_field_names(document, is_heading):
        return _by_column(document)
    has_splits = all(
        _SPLIT.fullmatch(key) and (isinstance(value, dict) or _is_list_of(dict, value))
        for key, value in document.items()
    )
    if has_splits or any(starmap(_names_several_clips, document.items())):
        rows = ((key, row) for key in document for row in top_records(document[key], is_heading))
        return ({"split": key, **row} if isinstance(row, dict) else row for key, row in rows)
    return (record for key, value in document.items() for record in _keyed(key, value))


def _turns(record: Record) -> Iterator[Record]:
    """The record, or if it is a chat with several answers, the chat up to each of them."""
    for key, items in record.items():
        turns = _chat(items) if _is_list_of(dict, items) else []
        ends = [end for end, (speaker, _) in enumerate(turns, 1) if speaker == "assistant"]
        if len(ends) > 1:
            for number, end in enumerate(ends, start=1):
                yield record | {key: items[:end], TURN: str(number)}
            return
    yield record


def _chat(items: list[Any]) -> list[tuple[str, Any]]:
    """Each turn's speaker and content; nothing if the items are no chat."""
    for tag, content in _TAGS:
        if all(isinstance(item, dict) and tag in item and content in item for item in items):
            return [(_SPEAKERS.get(str(x[tag]), str(x[tag])), x[content]) for x in items]
    return []


def _flat(record: Record, is_content: IsHeading) -> Iterator[Record]:
    """The record's own fields, and then one record for each item of its lists of content."""
    own: Record = {}
    lists: dict[str, list[Record]] = {}
    _collect_fields(_with_regions(record), "", own, lists, is_content)
    if not lists:
        yield from _with_spans(own)
        return
    shared = {key: value for key, value in own.items() if not is_content(key)}
    if len(shared) < len(own):
        yield own
    for heading, items in lists.items():
        for item in items:
            for nested in _flat(item, is_content):
                yield shared | {_path(heading, key): value for key, value in nested.items()}


def _collect_fields(
    record: Record, parent: str, own: Record, lists: dict[str, list[Record]], is_content: IsHeading
) -> None:
    for key, value in record.items():
        heading = _path(parent, key)
        if _is_list_of(dict, value):
            value = _by_tag(value) or value
        if isinstance(value, dict):
            _collect_fields(value, heading, own, lists, is_content)
        elif _is_list_of(dict, value) and any(map(is_content, [heading, *value[0]])):
            lists[heading] = [x if isinstance(x, dict) else {"text": x} for x in value]
        else:
            own[heading] = value


def _path(parent: str, key: str) -> str:
    is_own_value = key in _OWN_VALUE and (key == "path" or names_captions(parent))
    return parent if parent and is_own_value else f"{parent}.{key}" if parent else key


def _by_tag(items: list[Any]) -> Record | None:
    """`{"user": …, "assistant": …}` for a chat: each one's last words, and any recording."""
    if not _all(dict, items):
        return None
    if turns := _chat(items):
        spoken: Record = {}
        for speaker, content in turns:
            content = _by_tag(content) or content if _is_list_of(dict, content) else content
            if isinstance(earlier := spoken.get(speaker), dict):
                content = earlier | (content if isinstance(content, dict) else {"text": content})
            spoken[speaker] = content
        return spoken
    keys = [next((k for k in item if k.startswith(f"{item.get('type')}")), "") for item in items]
    if all(keys):  # `{"type": "audio", "audio_url": …}`
        return {key: item[key] for key, item in zip(keys, items, strict=True)}
    return None


def _with_regions(record: Record) -> Record:
    """Puts the regions of Label Studio's short export under `segments`, as `[start, end]`."""
    for key, regions in record.items():
        if _is_list_of(dict, regions) and all(map(_is_region, regions)):
            spans = [[region["start"], region["end"]] for region in regions]
            return {k: v for k, v in record.items() if k != key} | {"segments": spans}
    return record


def _is_region(item: Any) -> bool:
    is_timed = isinstance(item, dict) and item.keys() >= {"start", "end", "labels"}
    return is_timed and not any(names_captions(key) for key in item.keys() - {"labels"})


def _with_spans(record: Record) -> Iterator[Record]:
    """Reads `[start, end]`, and a list of those beside a list of as many captions."""
    key = next((key for key in _SPANS if isinstance(record.get(key), list)), None)
    spans = [] if key is None else record[key] if _is_list_of(list, record[key]) else [record[key]]
    beside = [
        k for k, v in record.items() if spans and isinstance(v, list) and len(v) == len(spans)
    ]
    is_unclear = beside == ["segments"] and len(spans) > 1  # Which span its text is about.
    if not spans or is_unclear or not all(isinstance(s, list) and len(s) == 2 for s in spans):
        yield record
        return
    for place, (start, end) in enumerate(spans):
        row = record | {k: record[k][place] for k in beside} | {"start": start, "end": end}
        yield {k: value for k, value in row.items() if k != key}


def _listed(items: list[Any], is_heading: IsHeading) -> Iterable[Any]:
    if _all(list, items):  # Rows, as a CSV reader gives them.
        has_header = any(isinstance(cell, str) and is_heading(cell) for cell in items[0])
        numbers = range(1, max(map(len, items)) + 1)
        header = list(map(str, items[0] if has_header else numbers))
        return (dict(zip(header, row, strict=False)) for row in items[has_header:])
    if _all(dict, items) and all(len(item) == 1 for item in items):
        pairs = [pair for item in items for pair in item.items()]
        if len(keys := dict(pairs)) > 1 and not _has_field_names(keys, is_heading):
            return (record for pair in pairs for record in _keyed(*pair))
    return items


def _wrapper_key(document: Record, is_heading: IsHeading) -> str:
    """The key of the table, if the rest of the document only says something about it."""
    tables = [key for key, value in document.items() if _is_list_of(dict, value)]
    tables = tables or [key for key, value in document.items() if isinstance(value, dict) and value]
    if len(tables) == 2 and (about := {"info", "meta", "metadata", "config"} & set(tables)):
        tables.remove(about.pop())
    if len(tables) != 1 or has_media_suffix(tables[0]):
        return ""
    if isinstance(table := document[tables[0]], dict) and _has_field_names(table, is_heading):
        has_names = any(LABELS.role(key) == "file_name" for key in table)
        return tables[0] if has_names and _all(list, table.values()) else ""  # Or it is one record.
    return tables[0]


def _renamed_by_key(key: str, records: Iterable[Any]) -> Iterator[Any]:
    """Renames the records' text field to `key`, if that is `predictions` or `references`."""
    fields = (*_OWN_VALUE[1:], "tokens") if LABELS.role(key) in (PREDICTED, REFERENCE) else ()
    for record in records:
        if isinstance(record, dict) and key not in record:
            text = next((field for field in fields if isinstance(record.get(field), str)), None)
            record = {key if field == text else field: value for field, value in record.items()}
        yield record


def _has_field_names(document: Record, is_heading: IsHeading) -> bool:
    """Whether the keys are headings and not clips' names, a few of which may look like headings."""
    known = sum(not has_media_suffix(k) and (is_heading(k) or names_captions(k)) for k in document)
    return known >= min(len(document) / 3, 2) and len(document) <= 20 * known


def _names_several_clips(key: str, value: Any) -> bool:
    """Whether the records under `key` are about different clips, and not one clip's captions."""
    if has_media_suffix(key) or not _is_list_of(dict, value) or not _all(dict, value):
        return False
    return any(
        any(item.get(field) != first for item in value)
        for field, first in value[0].items()
        if isinstance(first, str) and LABELS.role(field) == "file_name"
        if fold(field) != "name" or has_media_suffix(first)
        if fold(field) != "id" or not re.fullmatch(r"[\W\d_]+", first.removeprefix(key))
    )


def _keyed(key: str, value: Any) -> Iterator[Record]:
    for item in value if _is_list_of(dict, value) else [value]:
        if item is not value and isinstance(item, dict):  # There a name is a rater's.
            item = {f"{KEY}.name" if field == "name" else field: item[field] for field in item}
        yield {KEY: key, **item} if isinstance(item, dict) else {KEY: key, "caption": item}


def _by_column(columns: Mapping[str, Any]) -> Iterable[Any]:
    values = list(columns.values())
    if _all(dict, values):
        # pandas sorts its row numbers as text.
        index = list(dict.fromkeys(key for value in values for key in value))
        if all(key.isdecimal() for key in index):
            index.sort(key=lambda key: (len(key), key))
        return ({KEY: key} | {h: column.get(key) for h, column in columns.items()} for key in index)
    if all(_is_list_of(dict, value) for value in values):
        return (record for key, table in columns.items() for record in _renamed_by_key(key, table))
    if _all(list, values):
        if len(set(map(len, values))) > 1:
            raise InputError("it has columns of different lengths.")
        return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))
    return [columns]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _all(kind: type, values: Iterable[Any]) -> bool:
    return set(map(type, values)) == {kind}
