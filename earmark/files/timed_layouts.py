"""Turns the layouts that exist only for timed labels into tables with a row for each span.

A row without times holds the caption of the whole clip.
"""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from earmark.errors import InputError
from earmark.files.documents import Records, read_records, top_records
from earmark.files.grids import Grid, Row, check_size, is_number, tidy
from earmark.files.layouts import label_studio_records, objects, value_at
from earmark.files.values import is_time, seconds
from earmark.messages import Message
from earmark.text.timed_replies import has_times

TEXTGRID_SUFFIX = ".textgrid"
TIMED_ONLY = ("castella", "audiogrounding", "event_list")  # Never read as parts of recordings.
_SAMPLE = 200
_BEFORE_TIMES = ((), ("file_name",), ("file_name", "scene"))  # As in sed_eval's lists.


def read_timed_document(grid: Grid, document: Any) -> bool:
    """Reads the document if it is in a known timed layout, and tells whether it is."""
    first = value_at(document, 0) if isinstance(document, list) else document
    fields = first.keys() if isinstance(first, dict) else set()
    listed = document if isinstance(document, list) else [document]
    if fields >= {"yid", "moments"}:
        layout, records = "castella", _castella(listed)
    elif fields >= {"soundtag", "timestamps"} or fields >= {"audio_id", "tokens", "phrases"}:
        layout, records = "audiogrounding", _audiogrounding(document)
    elif fields >= {"data", "annotations"} and any(map(_has_regions, listed)):
        layout, records = "label_studio", label_studio_records(document, grid, _regions)
    else:
        return False
    read_records(grid, records)
    grid.layout = layout
    return True


def with_events_as_text(record: Any) -> Any:
    """The record with its list of events in one cell, as a CSV file has them."""
    events = record.get("events") if isinstance(record, dict) else None
    is_timed = isinstance(events, list) and any(map(has_times, events))
    return record | {"events": json.dumps(events)} if is_timed else record


def _castella(clips: list[Any]) -> Records:
    for number, clip in enumerate(objects(clips), start=1):
        own = {"yid", "global_caption", "moments", "num_moments"}
        facts = {"file_name": clip.get("yid")} | {k: v for k, v in clip.items() if k not in own}
        yield number, facts | {"caption": clip.get("global_caption")}
        for place, moment in enumerate(objects(clip.get("moments"))):
            event = {"caption": moment.get("local_caption"), "event": str(place)}
            yield from ((number, facts | event | span) for span in _spans(moment.get("timestamps")))


def _audiogrounding(document: Any) -> Records:
    """The first release has a row for each phrase, and the second one for each caption."""
    seen = set()
    for number, row in enumerate(objects([*top_records(document, lambda heading: True)]), start=1):
        clip = {"file_name": row.get("filename", row.get("audio_id"))}
        if (caption_id := str(row.get("audiocap_id", number))) not in seen:
            seen.add(caption_id)
            yield number, clip | {"caption": row.get("caption", row.get("tokens"))}
        for place, phrase in enumerate(objects(row.get("phrases", [row]))):
            text = phrase.get("soundtag", phrase.get("phrase"))
            for span in _spans(phrase.get("timestamps", phrase.get("segments"))):
                if {str(time).removesuffix(".0") for time in span.values()} != {"0"}:  # Not heard.
                    yield number, clip | {"caption": text, "event": f"{number}.{place}", **span}


def _spans(pairs: Any) -> Iterator[dict[str, Any]]:
    for pair in pairs if isinstance(pairs, list) else [pairs]:
        if not isinstance(pair, list) or len(pair) != 2:
            raise InputError("it has something else where a start and an end belong.")
        yield {"onset": pair[0], "offset": pair[1]}


def _has_regions(task: Any) -> bool:
    annotations = objects(value_at(task, "annotations"))
    results = (result for each in annotations for result in objects(each.get("result")))
    return any(value_at(result, "value", "end") for result in results)


def _regions(annotation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The whole clip's text, and then each region with its text or, without any, its labels."""
    texts: dict[tuple[str, ...], list[str]] = {(): []}
    labels: dict[tuple[str, ...], list[str]] = {}
    for result in objects(annotation.get("result")):
        start, end = (value_at(result, "value", key) for key in ("start", "end"))
        region = tuple(map(str, [start or 0, end, result.get("id")] if end else []))
        for kept, key in ((texts, "text"), (labels, "labels")):
            if given := value_at(result, "value", key):
                kept.setdefault(region, []).extend(given if isinstance(given, list) else [given])
    for region, own in (labels | texts).items():
        times = dict(zip(("onset", "offset"), region, strict=False))
        yield {"caption": ", ".join(map(str, own)), **times}


def read_event_list(grid: Grid, text: str) -> bool:
    """Reads Audacity's labels and sed_eval's lists, which have no header, if the text is one."""
    lines = [
        (number, line)
        for number, line in enumerate(text.splitlines(), start=1)
        if line.strip() and not line.startswith(("\\", '"\\'))  # Audacity's frequencies.
    ]
    for separator in "\t;, ":
        top = [_cells(line, separator) for _, line in lines[:_SAMPLE]]
        top = [cells for cells in top if len(cells) > 1]  # A clip without events has only a name.
        for before in _BEFORE_TIMES if top else ():
            in_order = [_has_span(cells, len(before)) for cells in top]
            above = (cells[len(before) :][:2] for cells in top[: [*in_order, True].index(True)])
            has_header = any(cells and all(c and not is_time(c) for c in cells) for cells in above)
            if 2 * sum(in_order) > len(top) and not has_header:
                check_size(len(lines))
                grid.header, grid.layout = [*before, "onset", "offset", "caption"], "event_list"
                rows = ((number, _cells(line, separator)) for number, line in lines)
                grid.rows = [
                    Row(n, _with_label(cells, len(before), separator)) for n, cells in rows
                ]
                return True
    return False


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    return line.split(separator)  # Audacity quotes nothing, so there a mark is part of the label.


def _has_span(cells: Sequence[str], place: int) -> bool:
    """Whether a start, a later end and a label stand from `place` on."""
    start, end, label = islice(map(tidy, [*cells[place:], "", "", ""]), 3)
    is_label = label and (not is_number(label) or len(cells) == place + 3)
    return bool(is_label) and is_time(start) and is_time(end) and seconds(start) < seconds(end)


def _with_label(cells: Sequence[str], place: int, separator: str) -> list[str]:
    """After a tab comes another column, such as a confidence. Any other separator may be text."""
    label = cells[place + 2 : place + 3] if separator == "\t" else cells[place + 2 :]
    return [*cells[: place + 2], f"{separator.strip()} ".join(filter(None, label))]


def read_textgrid(grid: Grid, text: str) -> None:
    """Reads the intervals of every tier. The column `tier` lets the user choose among them."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    try:
        tiers = parseTextgridStr(re.sub(r"\r\n?", "\n", text.strip()) + "\n")["tiers"]
        entries = [(tier["name"], *entry) for tier in tiers for entry in tier["entries"]]
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError) as error:
        raise InputError("it is not a TextGrid in one of Praat's text formats.") from error
    check_size(len(entries))
    grid.header, grid.layout = ["tier", "onset", "offset", "caption"], "textgrid"
    for number, entry in enumerate(entries, start=1):
        if len(entry) == len(grid.header):
            grid.rows.append(Row(number, [*map(str, entry)]))
        else:
            grid.report(number, Message("it is a point in time and no span, and was left out."))
