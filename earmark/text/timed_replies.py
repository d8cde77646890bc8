"""Reads the events in a model's reply, from JSON or from text with times in it."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from earmark.errors import InputError
from earmark.events import OPEN_END, Event, Span, checked_span, grouped_events, joined_caption
from earmark.messages import Message
from earmark.text.replies import answer_in, clean_reply

MAX_REPLY_LENGTH = 200_000

_NUMBER = r"\d{1,6}(?:\.\d{1,17})?"
_CLOCK = r"\d{1,3}(?::[0-5]\d){1,2}(?:[.,]\d{1,6})?"
_UNIT = r" ?(?:秒|(?:ms|milliseconds?|min(?:ute)?s?|s|secs?|seconds?)(?![a-z]))"
_TIME = rf"(?:<\|?{_NUMBER}\|?>|{_CLOCK}|{_NUMBER})(?:{_UNIT})?"
_TO = r" ?(?:-{1,2}>?|[–—~→到至]| (?:to|until) ) ?"
_AFTER_TIME = r"(?![.,:]?\d| ?(?:k?hz|db|bpm|%))"
# Each finds a start and an end. Numbers that are marked as times in no way are a count: 2-3 dogs.
_RANGE = re.compile(
    "|".join(
        [
            rf"[\[(] ?({_TIME})(?:{_TO}| ?, ?)({_TIME}) ?[\])]",
            rf"^\|? ?({_TIME})(?:{_TO}| ?[|,] ?)({_TIME})(?= ?(?:[:|,](?!\d)|$))",
            rf"^({_TIME})\t({_TIME})\t",
            rf"(?<=: )({_TIME}){_TO}({_TIME})(?=\.?$)",
            rf"\b(?:start|onset)(?: time)?[:=] ?({_TIME})[,;]? (?:end|offset)(?: time)?[:=] ?"
            rf"({_TIME})",
            rf"(?P<loose>\bbetween ({_TIME}) and ({_TIME}){_AFTER_TIME}"
            rf"|(?:\bfrom |从|在)?(?<![\d.])({_TIME}){_TO}({_TIME}){_AFTER_TIME})",
        ]
    ),
    re.I,
)
_BETWEEN_TOKENS = re.compile(rf"(<\|{_NUMBER}\|>)(?!{_UNIT}|{_TO}<)([^<\n]+)(<\|{_NUMBER}\|>)")
_START = re.compile(rf"[\[(] ?({_CLOCK}|{_NUMBER}{_UNIT}) ?[\])]|^({_CLOCK})(?![\d:])")
_DECIMAL_COMMAS = re.compile(rf"(?<![\d.,:-])(\d+),(\d+(?:{_UNIT})?{_TO}\d+),(\d+)(?![.-]?\d)")
_BULLET = re.compile(r"^(?:[*•>#-]+ |\d{1,3}[.)] (?=\D|\d+[.:]\d)|\d{1,3}\) )")
_OWN_CAPTION = re.compile(
    r"(?:(?:overall |clip )?(?:caption|summary)|overall|描述|总结): ?(.+)", re.I
)
_MARK = "\0"  # Stands for a range in a line.
_MARKS = re.compile(rf"({_MARK}(?:(?:[\s,;、和&\[\]]|\band\b|\bagain\b){{0,12}}{_MARK})*)")
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。;])")
_EDGE = r"(?:[\s:,;|、–—\[\]-]|\(\s?\))"
_EDGES = re.compile(rf"^(?:{_EDGE}|\.|(?:and|then|while) )+|(?:{_EDGE}| at){{1,20}}(?=[.。]?$)")
_JSON_START = re.compile(r"""(?:\[\s*)?\{\s*["']""")
_KEYS = {
    "start": ("start", "onset", "start_time", "starttime", "start_s", "begin", "from"),
    "end": ("end", "offset", "end_time", "endtime", "end_s", "stop", "to"),
    "spans": ("spans", "span", "timestamps", "timestamp", "times", "time", "segments", "interval"),
    "text": ("caption", "local_caption", "sentence", "description", "text", "event", "sound"),
    "label": ("label", "event_label", "name"),
}


class TimedReply(NamedTuple):
    caption: str  # Of the whole clip: the reply's own, or else its events' sentences.
    events: tuple[Event, ...]
    problems: list[Message]  # What was left out, and why.


class _Found(NamedTuple):
    """A sentence and its times, as they were written. Without times, both are None."""

    text: str
    start: Any = None
    end: Any = None


def read_timed_reply(reply: str, duration: float | None = None) -> TimedReply:
    """The events in a reply as the model wrote it, before `clean_reply`.

    A sentence with only a start lasts until the next, and the last until `duration`, which may be
    `OPEN_END`. Raises an `InputError` with the reason if the reply has no event that can be read.
    """
    if len(reply) > MAX_REPLY_LENGTH:
        limit = f"{MAX_REPLY_LENGTH:,}"
        raise InputError("the answer has more than %(limit)s characters.", limit=limit)
    answer = answer_in(reply)
    if start := _JSON_START.search(answer):
        value = _json_in(answer, start.start())
        if not (_text_of(value) and len(value) == 1):
            return read_json_events(value, duration)
        answer = _text_of(value)  # The JSON only wraps the text.
    return _checked(*_in_text(answer, duration), duration)


def read_json_events(value: Any, duration: float | None = None) -> TimedReply:
    """As `read_timed_reply`, for JSON that has been parsed."""
    is_whole = isinstance(value, Mapping) and not has_times(value)
    caption = _text_of(value) if is_whole else ""
    try:
        return _checked(_in_json(value), caption, duration)
    except RecursionError as error:
        raise InputError("the answer's JSON is damaged or cut short.") from error


def has_times(item: Any) -> bool:
    """Whether it is a JSON object that gives a start or spans."""
    if not isinstance(item, Mapping):
        return False
    spans = _field(item, "spans")
    are_events = isinstance(spans, list) and any(map(_text_of, spans))
    return _field(item, "start") is not None or (spans is not None and not are_events)


def _checked(found: Iterable[_Found], caption: str, duration: float | None) -> TimedReply:
    spans: list[tuple[str, Span]] = []
    problems: list[InputError] = []
    untimed: list[Message] = []
    for text, start, end in found:
        sentence = " ".join(text.split())
        if start is None and end is None:
            untimed.append(Message("“%(text)s” has no times.", text=sentence[:80]))
            continue
        try:
            if not any(map(str.isalnum, sentence)):
                raise InputError("the time %(time)s has no sentence.", time=str(start)[:40])
            if start is None or end is None or start == end:
                raise InputError("“%(text)s” needs both a start and an end.", text=sentence[:80])
            onset = _seconds(start, _unit_of(end))
            offset = OPEN_END if end == duration == OPEN_END else _seconds(end)
            spans.append((sentence, checked_span(sentence, onset, offset, duration)))
        except InputError as error:
            problems.append(error.with_traceback(None))
    if not spans:
        raise next(iter(problems), InputError("the answer gives no start and end for any sound."))
    events = grouped_events(spans)
    return TimedReply(caption or joined_caption(events), events, [*problems, *untimed])


def _seconds(time: Any, other_unit: float = 1) -> float:
    """`other_unit` is that of the range's end, which a bare start shares: 1 to 2 min."""
    if isinstance(time, int | float) and not isinstance(time, bool) and 0 <= time < 1e8:
        return float(time)
    if not (isinstance(time, str) and re.fullmatch(_TIME, time.strip(), re.I)):
        raise InputError("%(value)s is not a time.", value=str(time)[:40])
    parts = re.sub(r"[^\d.,:]", "", time).replace(",", ".").split(":")
    total = math.fsum(float(part) * 60**place for place, part in enumerate(reversed(parts)))
    unit = other_unit if time.strip()[-1].isdigit() else _unit_of(time)
    return round(total * unit, 6) if len(parts) == 1 and unit != 1 else total


def _unit_of(time: Any) -> float:
    text = str(time).lower()
    return 0.001 if "ms" in text or "milli" in text else 60 if "min" in text else 1


def _json_in(answer: str, start: int) -> Any:
    """The JSON from `start` on. Several objects in a row are a list."""
    values = []
    try:
        while match := _JSON_START.search(answer, start):
            value, start = json.JSONDecoder().raw_decode(answer, match.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        printed = answer[start : max(map(answer.rfind, "]}")) + 1] * (not values)
        failures = (SyntaxError, ValueError, TypeError, MemoryError, RecursionError)
        with suppress(*failures), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(printed)  # As Python prints it, with single quotes.
        raise InputError("the answer's JSON is damaged or cut short.") from error
    return values[0] if len(values) == 1 else values


def _in_json(value: Any) -> Iterator[_Found]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _in_json_item(item)
    elif has_times(value):
        yield from _in_json_item(value)
    elif isinstance(value, Mapping):  # The events under any key, or each sentence with its spans.
        for key, own in value.items():
            if isinstance(own, list | tuple) and any(map(_text_of, own)):
                yield from _in_json(own)
            elif isinstance(own, list | tuple) or _RANGE.fullmatch(str(own)):
                spans = _json_spans(own) if any(map(str.isdigit, str(own))) else []
                yield from (_Found(_storable(str(key)), *span) for span in spans)


def _in_json_item(item: Any) -> Iterator[_Found]:
    if not has_times(item):
        yield _Found(_text_of(item) or _storable(str(item)))
    else:
        spans = item if _field(item, "start") is not None else _field(item, "spans")
        yield from (_Found(_text_of(item), *span) for span in _json_spans(spans) or [()])


def _json_spans(value: Any) -> list[tuple[Any, ...]]:
    """Reads `[0, 1]`, `"0-1"` and `{"start": 0, "end": 1}`, and a list of any of them."""
    if isinstance(value, Mapping):
        return [(_field(value, "start"), _field(value, "end"))]
    if isinstance(value, str) and (ranges := [*_RANGE.finditer(value)]):
        return [*map(_ends, ranges)]
    if not isinstance(value, list | tuple):
        return [(value, None)]
    if any(isinstance(each, list | tuple | Mapping) or _RANGE.match(str(each)) for each in value):
        return [span for each in value for span in _json_spans(each)]
    return [tuple(value)] if len(value) == 2 else [(value, value)] * bool(value)


def _field(item: Mapping[Any, Any], kind: str) -> Any:
    fields = {str(key).lower().replace(" ", "_"): value for key, value in item.items()}
    return next((fields[key] for key in _KEYS[kind] if fields.get(key) is not None), None)


def _text_of(item: Any) -> str:
    fields = (_field(item, kind) for kind in ("text", "label") if isinstance(item, Mapping))
    return _storable(next((text for text in fields if isinstance(text, str)), "")).strip()


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


def _in_text(answer: str, duration: float | None) -> tuple[list[_Found], str]:
    """What the lines say, and the caption of the whole clip if one is labelled as such."""
    plain = unicodedata.normalize("NFKC", _storable(answer)).replace("**", "").replace("`", "")
    plain = _DECIMAL_COMMAS.sub(r"\1.\2.\3", _BETWEEN_TOKENS.sub(r"\n[\1 - \3] \2\n", plain))
    lines, caption = [], ""
    for raw in plain.splitlines():
        line = _BULLET.sub("", re.sub(" +", " ", raw.strip()))
        own = _OWN_CAPTION.fullmatch(line)
        if own and not _marked(line)[1]:
            caption = clean_reply(own[1]).text
        elif any(map(str.isalnum, line)) and not line.isdecimal():  # Subtitles number their cues.
            lines.append(line)
    marked = [*map(_marked, lines)]
    if not any(ranges for _, ranges in marked):
        return list(_from_starts(lines, duration)), caption
    return [found for line in _with_own_sentences(marked) for found in _in_line(*line)], caption


_Line = tuple[str, list[tuple[str, ...]]]  # With a mark in place of each of its ranges.


def _marked(line: str) -> _Line:
    ranges = []

    def mark(match: re.Match[str]) -> str:
        if match["loose"] and all(map(str.isdecimal, _ends(match))):
            return match[0]
        ranges.append(_ends(match))
        return _MARK

    return _RANGE.sub(mark, line), ranges


def _ends(match: re.Match[str]) -> tuple[str, ...]:
    return tuple(filter(None, match.groups()))[-2:]


def _with_own_sentences(lines: list[_Line]) -> list[_Line]:
    """Joins a line that has only times to its sentence: below it, unless such a line is last."""
    is_below = any(map(str.isalnum, lines[-1][0]))
    joined: list[_Line] = []
    for text, ranges in reversed(lines) if is_below else lines:
        is_bare = not any(map(str.isalnum, text))
        if is_bare and joined and (not joined[-1][1] or not is_below):
            other, earlier = joined.pop()
            text, ranges = f"{text} {other}" if is_below else f"{other} {text}", earlier + ranges
        joined.append((text, ranges))
    return joined[::-1] if is_below else joined


def _in_line(line: str, ranges: list[tuple[str, ...]]) -> Iterator[_Found]:
    """Prose is read sentence by sentence. In any other line, each text follows its times."""
    rest = iter(ranges)
    sentences = _SENTENCE_END.split(line)
    openings = [line, *(each for each in sentences if _MARK in each)]
    is_prose = any(_trimmed(each.partition(_MARK)[0]) for each in openings)
    for part in sentences if is_prose else [line]:
        first, *pieces = _MARKS.split(part)
        marks, texts = pieces[::2], pieces[1::2]
        if not marks and _trimmed(part) and not part.rstrip().endswith(":"):
            yield _Found(_trimmed(part))
        if marks and _trimmed(first):  # Each sentence comes before its times, or is around them.
            *texts, last = first, *texts
            texts[-1] = texts[-1].rstrip(" (") + last.lstrip(")")
        for own, text in zip(marks, texts, strict=True):
            yield from (_Found(_trimmed(text), *next(rest)) for _ in range(own.count(_MARK)))


def _from_starts(lines: list[str], duration: float | None) -> Iterator[_Found]:
    """Reads sentences that each have only a start, as in `[00:00:14] a door slams`."""
    starts: list[tuple[str, str]] = []
    for line in lines:
        first, *pieces = _START.split(line)
        if _trimmed(first):  # A time after its sentence may as well be its end.
            yield from [_Found(line)] * (not line.endswith(":"))
        else:
            times = (a or b for a, b in zip(pieces[::3], pieces[1::3], strict=True))
            starts += zip(times, pieces[2::3], strict=True)
    distinct = sorted({_seconds(time) for time, _ in starts})
    if duration == OPEN_END and len(distinct) == 1 and lines[0][0].isdigit():
        duration = None  # It may be a time of day: 10:30 train to Leeds is announced.
    ends = dict(pairwise([*distinct, duration]))
    yield from (_Found(_trimmed(text), time, ends[_seconds(time)]) for time, text in starts)


def _trimmed(text: str) -> str:
    return _EDGES.sub("", clean_reply(text).text.strip())
