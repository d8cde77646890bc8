"""JSON, JSON Lines and YAML. Every value stays the text that it was written as."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

from annotation.formats.grids import (
    UNSTORABLE,
    Cell,
    Grid,
    IsHeading,
    Problem,
    Row,
    check_length,
    check_width,
)
from annotation.formats.nested import nested_records
from ml.errors import InputError

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_SPACE = re.compile(r"[\s\ufeff]*")


class _YamlLoader(yaml.composer.Composer, yaml.CBaseLoader):
    """libyaml's parser for speed, under Python's composer, which survives deep nesting."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)


def read_json(name: str, text: str, is_heading: IsHeading) -> Grid:
    try:
        values = list(_json_values(name, text))
    except json.JSONDecodeError as error:
        raise InputError(
            "%(name)s, line %(line)s is not valid JSON: %(cause)s.",
            name=name,
            line=error.lineno,
            cause=error.msg,
        ) from error
    return _grid(name, values[0] if len(values) == 1 else values, is_heading)


def read_yaml(name: str, text: str, is_heading: IsHeading) -> Grid:
    try:
        document = _YamlLoader(text).get_single_data()
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(
            "%(name)s is not valid YAML: %(cause)s.", name=name, cause=cause
        ) from error
    return _grid(name, document, is_heading)


def _json_values(name: str, text: str) -> Iterator[Any]:
    """One value for JSON, many for JSON Lines, whatever the file is called."""
    position = count = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = _DECODER.raw_decode(text, space.end())
        count += 1
        check_length(name, count)
        yield value


def _grid(name: str, document: Any, is_heading: IsHeading) -> Grid:
    problems: list[Problem] = []
    layout, records = nested_records(name, document, problems)
    if not layout:
        records = enumerate(_plain_records(name, document, is_heading), start=1)
    columns: dict[str, int] = {}
    rows: list[Row] = []
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(
                "%(name)s, row %(row)s is not a record with named fields.", name=name, row=number
            )
        for key in record:
            columns.setdefault(key, len(columns))
        check_width(name, len(columns))
        check_length(name, len(rows) + 1)
        cells = [_cell(record.get(key)) for key in columns]
        if UNSTORABLE.search("".join(map("".join, [*cells, *record]))):
            raise InputError(
                "%(name)s, row %(row)s has a damaged character.", name=name, row=number
            )
        if any(cells):
            rows.append(Row(number, cells))
    return Grid(name, list(columns), rows, layout, problems)


def _plain_records(name: str, document: Any, is_heading: IsHeading) -> Iterable[Any]:
    """A list of records, a wrapper around one, or any of the ways in which pandas writes JSON."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        raise InputError("%(name)s holds no table.", name=name)
    values = list(document.values())
    if isinstance(document.get("columns"), list) and _is_list_of(list, document.get("data")):
        header = [str(column) for column in document["columns"]]
        return (dict(zip(header, row, strict=False)) for row in document["data"])
    if len(wrapped := [value for value in values if _is_list_of(dict, value)]) == 1:
        return wrapped[0]
    if any(map(is_heading, document)):
        return _by_column(name, document)
    if all(isinstance(value, dict) for value in values):
        if all(key.isdecimal() for key in values[0]):
            return _by_column(name, document)
        return ({"id": key, **value} for key, value in document.items())
    if len(wrapped) > 1:
        return ({"split": key, **row} for key in document for row in _rows_of(name, document[key]))
    if all("." in key for key in document):
        return ({"file_name": key, "caption": value} for key, value in document.items())
    return _by_column(name, document)


def _rows_of(name: str, value: Any) -> list[dict[str, Any]]:
    if not (isinstance(value, list) and all(isinstance(row, dict) for row in value)):
        raise InputError("%(name)s holds no table.", name=name)
    return value


def _by_column(name: str, columns: Mapping[str, Any]) -> Iterable[Any]:
    values = list(columns.values())
    if all(isinstance(value, dict) for value in values):
        # pandas sorts its row numbers as text.
        index = list(dict.fromkeys(key for value in values for key in value))
        if all(key.isdecimal() for key in index):
            index.sort(key=lambda key: (len(key), key))
        return ({heading: column.get(key) for heading, column in columns.items()} for key in index)
    if all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise InputError("%(name)s has columns of different lengths.", name=name)
        return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))
    return [columns]  # JSON Lines with a single line.


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _cell(value: Any) -> Cell:
    return [_scalar(item) for item in value] if isinstance(value, list) else _scalar(value)


def _scalar(value: Any) -> str:
    if isinstance(value, dict):  # How Hugging Face writes audio, and some datasets a caption.
        value = value.get("path") or value.get("caption")
    if isinstance(value, bool):
        return json.dumps(value)
    return value if isinstance(value, str) else ""
