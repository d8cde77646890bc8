"""The layouts that other tools and datasets write: how each is recognised, and its columns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import unquote

from earmark.errors import InputError
from earmark.files.clip_names import plain_name
from earmark.files.documents import Records, read_records
from earmark.files.grids import Grid, Row, fold, places_of, text_at
from earmark.files.headings import PREDICTED
from earmark.files.values import is_time, seconds
from earmark.messages import Message

_COCO_CLIP_KEYS = ("images", "audio samples", "audio_samples", "audios")
_LABEL_STUDIO_MEDIA_KEYS = ("file_name", "audio", "audio_url", "video", "video_url", "url")
_REPLY_PATHS: tuple[tuple[str | int, ...], ...] = (
    ("response", "body", "choices", 0, "message", "content"),  # OpenAI's chats, and vLLM.
    ("response", "body", "choices", 0, "text"),
    ("response", "body", "output", -1, "content"),  # OpenAI's responses.
    ("result", "message", "content"),  # Anthropic.
    ("response", "candidates", 0, "content", "parts"),  # Gemini.
)
_UPLOAD_PREFIX = re.compile(r"^(?!(?:19|20)\d{6}-)[0-9a-f]{8}-(?=.)")  # Unless it is a date.


@dataclass(frozen=True)
class Layout:
    """One of a table is recognised by `headings`, and one of a document by `recognises`."""

    name: str
    headings: str = ""  # A table has all of these.
    columns: Mapping[str, str] = field(default_factory=dict)  # Each role's further headings.
    reshape: Callable[[Grid], None] = lambda grid: None
    recognises: Callable[[Any], object] = lambda document: False
    records: Callable[[Any, Grid], Records] = lambda document, grid: ()
    is_complete: bool = False  # Its unknown columns are the tool's own, and raise no question.
    is_form: bool = False  # Its only text box holds the captions, whatever it is called.


def read_known_document(grid: Grid, document: Any) -> bool:
    """Reads the document if it is in a known layout, and tells whether it is."""
    if layout := next((each for each in LAYOUTS if each.recognises(document)), None):
        read_records(grid, layout.records(document, grid))
        grid.layout = layout.name
    return bool(layout)


def apply_table_layout(grid: Grid) -> None:
    """Names the table's layout, if its headings show one, and brings it into that one's shape."""
    header = set(map(fold, grid.header))
    for layout in LAYOUTS:
        if not grid.layout and layout.headings and header >= {*map(fold, layout.headings.split())}:
            layout.reshape(grid)
            grid.layout = layout.name


def _coco_clips(document: Any) -> str:
    keys = (key for key in _COCO_CLIP_KEYS if _has(document, "annotations") and key in document)
    return next(keys, "")


def _coco(document: Any, grid: Grid) -> Records:
    licences = {
        str(entry.get("id")): entry.get("url") or entry.get("name")
        for entry in objects(document.get("licenses"))
    }
    clips = {}
    for clip in objects(document[_coco_clips(document)]):
        clip_id = str(clip.get("id"))
        if clip_id in clips:
            raise InputError("it gives the id %(id)s to two clips.", id=clip_id)
        clips[clip_id] = {**clip, "license": licences.get(str(clip.get("license")))}
    captioned = set()
    for number, annotation in enumerate(objects(document["annotations"]), start=1):
        clip_id = str(annotation.get("audio_id", annotation.get("image_id")))
        if clip_id in clips:
            captioned.add(clip_id)
            yield number, {**annotation, **clips[clip_id]}
        else:
            grid.report(number, Message("the file lists no clip %(id)s.", id=clip_id))
    for number, (clip_id, clip) in enumerate(clips.items(), start=1):
        if clip_id not in captioned:
            yield number, {**clip, "caption": ""}


def label_studio_records(
    document: Any, grid: Grid, regions: Callable[[dict[str, Any]], Iterable[dict[str, Any]]]
) -> Records:
    """`regions` gives the texts and times of each of an annotation's rows."""
    for number, task in _numbered(document):
        data = task["data"] if isinstance(task.get("data"), dict) else {}
        address = next((data[key] for key in _LABEL_STUDIO_MEDIA_KEYS if key in data), None)
        address = address or next(iter(data.values()), "")
        clip = {key: data[key] for key in ("split", "scene") if key in data}
        clip["file_name"] = _label_studio_name(address) if isinstance(address, str) else ""
        annotations = objects(task.get("annotations"))
        finished = [entry for entry in annotations if entry.get("was_cancelled") is not True]
        if finished and len(finished) < len(annotations):
            grid.report(number, Message("an annotation was cancelled, and was left out."))
        for annotation in finished or [{}]:
            rater = annotation.get("completed_by")
            record = {**clip, "rater": rater.get("id") if isinstance(rater, dict) else rater}
            yield from ((number, region | record) for region in regions(annotation))


def _texts_by_region(annotation: dict[str, Any]) -> list[dict[str, Any]]:
    """Each text box's texts, for the whole recording and for each region that was marked."""
    regions: dict[Any, dict[str, list[Any]]] = {}
    for result in objects(annotation.get("result")):
        if _has(value := result.get("value", {}), "text"):
            times = tuple((key, str(value[key])) for key in ("start", "end") if value.get(key))
            texts = regions.setdefault(times, {}).setdefault(str(result.get("from_name")), [])
            texts += value["text"] if isinstance(value["text"], list) else [value["text"]]
    return [texts | dict(times) for times, texts in regions.items()] or [{}]


def _label_studio_name(address: str) -> str:
    path = re.sub(r"^\w+://[^/]*/", "/", unquote(plain_name(address).partition("?")[0]))
    return _UPLOAD_PREFIX.sub("", path).lstrip("/")


def _parse_json_cells(grid: Grid) -> None:
    """Label Studio's CSV is its short JSON export, with the lists and regions written as text."""

    def parsed(text: str) -> Any:
        with suppress(ValueError, RecursionError):
            if text.startswith(('[{"', '["', '{"')):
                return json.loads(text, parse_int=str, parse_float=str)
        return text

    records = (
        (number, {heading: parsed(text_at(cells, i)) for i, heading in enumerate(grid.header)})
        for number, cells in grid.rows
    )
    read_records(grid, records)


def _lhotse_cuts(document: Any, grid: Grid) -> Records:
    """A supervision's start counts from its cut's."""
    for number, cut in _numbered(document):
        for supervision in objects(cut.get("supervisions")) or [{}]:
            record = {"recording_id": value_at(cut, "recording", "id"), **supervision}
            with suppress(KeyError, TypeError, ValueError):
                record["start"] = f"{float(cut['start']) + float(supervision['start']):.6f}"
            yield number, record


def _batch_replies(document: Any, grid: Grid) -> Records:
    """A request that failed has no text, and so is reported as an empty caption."""
    for number, reply in _numbered(document):
        found = (value_at(reply, *path) for path in _REPLY_PATHS)
        content = next(filter(None, found), "")
        if isinstance(content, list):  # Of parts, among which may be the model's reasoning.
            parts = (part for part in objects(content) if not part.get("thought"))
            content = "".join(str(part.get("text") or "") for part in parts)
        yield number, {"file_name": reply.get("custom_id", reply.get("key")), PREDICTED: content}


def _raven(grid: Grid) -> None:
    """Raven repeats a selection for each view, and counts on through a sequence of files."""
    selection, begin, end, offset = (
        next(iter(places_of(grid.header, heading)), None)
        for heading in ("Selection", "Begin Time (s)", "End Time (s)", "File Offset (s)")
    )
    rows: dict[str, Row] = {}
    for number, cells in grid.rows:
        times = [text_at(cells, place) for place in (begin, end, offset)]
        if all(map(is_time, times)):
            start, stop, in_file = map(seconds, times)
            moved = {begin: f"{in_file:.6f}", end: f"{in_file + stop - start:.6f}"}
            cells = [moved.get(place, cell) for place, cell in enumerate(cells)]
        if rows.setdefault(text_at(cells, selection), Row(number, cells)).number != number:
            grid.report(number, Message("it repeats an earlier row, and was left out."))
    grid.rows = list(rows.values())


def _first(document: Any) -> Any:
    return value_at(document, 0) if isinstance(document, list) else document


def _numbered(document: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    return enumerate(objects(document if isinstance(document, list) else [document]), 1)


def value_at(value: Any, *path: str | int) -> Any:
    """The value at the end of a path of keys and places, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _has(value: Any, key: str) -> bool:
    return isinstance(value, dict) and key in value


def objects(value: Any) -> list[dict[str, Any]]:
    if value and not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise InputError("it has something else where a list of records belongs.")
    return value or []


def _is_batch(document: Any) -> bool:
    replies = document[:100] if isinstance(document, list) else [document]
    return any(
        value_at(reply, *path) and (_has(reply, "custom_id") or _has(reply, "key"))
        for reply in replies
        for path in _REPLY_PATHS
    )


_LISTENER = {"evaluator": "session_uuid", "clip": "trial_id", "remark": "rating_comment gender"}
_MACS = {"caption": "annotations", "answer:sounds": "annotations_tags"}
LAYOUTS = (
    Layout("coco", recognises=_coco_clips, records=_coco, is_complete=True),
    Layout("macs", "filename annotations annotations.tags", _MACS),
    Layout(
        "label_studio",
        "annotation_id annotator lead_time",
        {"remark": "annotation_id lead_time created_at updated_at"},
        reshape=_parse_json_cells,
        recognises=lambda d: _has(_first(d), "annotations") and value_at(_first(d), "data"),
        records=partial(label_studio_records, regions=_texts_by_region),
        is_form=True,
    ),
    Layout(
        "lhotse",
        "id recording_id start duration",
        {"file_name": "recording_id"},
        recognises=lambda d: _has(value_at(_first(d), "supervisions", 0), "recording_id"),
        records=_lhotse_cuts,
    ),
    Layout("batch", recognises=_is_batch, records=_batch_replies),
    Layout("harness", "doc_id filtered_resps", {PREDICTED: "filtered_resps"}, is_complete=True),
    Layout(
        "raven",
        "selection begin_time end_time",
        {"file_name": "begin_file", "offset": "begin_time", "text": "annotation"},
        reshape=_raven,
    ),
    Layout(
        "mturk",
        "HITId WorkerId",
        {"remark": "description requester_annotation requester_feedback lifetime_approval_rate"},
        is_form=True,
    ),
    Layout("slam_llm", "key source target"),  # Where `key` numbers captions, `source` is the clip.
    Layout(
        "webmushra",
        "session_test_id trial_id rating_stimulus rating_score",
        {**_LISTENER, "system": "rating_stimulus", "score": "rating_score"},
        is_complete=True,
    ),
    Layout(
        "webmushra_likert",
        "session_test_id trial_id stimuli",
        {**_LISTENER, "system": "stimuli", "criterion_score": "stimuli_rating"},
    ),
    Layout("left_right", "left right", {"system_a": "left", "system_b": "right"}),
    Layout("audiocaps", "youtube_id"),
    Layout("dcase", "caption_reference_01"),
    Layout("dcase_candidates", "caption_predicted"),
    Layout("clotho", "caption_1"),
    Layout("paper", "num filename"),
)
