"""Reads times as events of whole clips, where the plain reader takes them for parts of recordings.

Each person's rows about a clip become one `Label`. A file without times is read as ever.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from earmark.errors import InputError
from earmark.events import OPEN_END, Event, Span, checked_span, joined_caption
from earmark.files import values
from earmark.files.choosing import Where, preferring
from earmark.files.grids import SAMPLE_SIZE, Cell, Column, Grid, fold, words_in
from earmark.files.headings import CAPTION, YOUTUBE_RANK, Aliases, Meaning, seconds_in_unit
from earmark.files.label_columns import LabelChooser
from earmark.files.label_rows import MAX_CAPTION_LENGTH, Label, LabelFile, RowReader
from earmark.messages import Message
from earmark.text.timed_replies import TimedReply, has_times, read_json_events, read_timed_reply

# Beside a span's start and end, which have the roles `offset` and `end`.
_HEADINGS = Aliases(
    {
        "event": ["event event_id"],
        "clip_caption": ["clip_caption global_caption"],
        "clip_offset": ["clip_offset"],  # Where the clip lies in its source.
        "text": ["local_caption event_caption event_label phrase"],
    }
)
TIMED_ROLES = ("event", "clip_caption", "clip_offset", "events")
_LABEL_WORDS = {"label", "labels", "annotation", "event", "class", "sound", "species", "tag"}
_TOOLS_OWN = ("view", "channel", "tier")
_SAME_LENGTH = 0.011  # Seconds, since tables round to hundredths.
# In these layouts a row with only a name is a clip without events, as in DCASE's lists. In the
# others it is one that nobody has labelled yet.
_EVENT_LISTS = ("events", "event_list")


def is_about_one_recording(grid: Grid, aliases: Aliases) -> bool:
    """Whether the table has spans, and no column that could name their clips."""
    columns = [Column(grid, index) for index in range(len(grid.header))]
    roles = {c: aliases.role(c.heading) or _HEADINGS.role(c.heading) for c in columns}
    if "file_name" in roles.values() or sum(r in ("offset", "end") for r in roles.values()) < 2:
        return False
    unknown = [c for c in columns if not roles[c] and c.varies]
    is_known = grid.layout in ("raven", "textgrid")
    return not any(c.holds_recordings for c in columns) and (is_known or not unknown)


class TimedChooser(LabelChooser):
    def __init__(self, grid: Grid, aliases: Aliases, *, candidates: bool = False) -> None:
        super().__init__(grid, aliases, candidates=candidates)
        self.offered = [*self.offered, *TIMED_ROLES]
        self._has_spans = False

    def choose(self, mapping: Mapping[str, str], where: Where, *, strict: bool) -> None:
        if "onset" in mapping.values():  # Beside an onset, the offset is the end.
            mapping = {h: "end" if role == "offset" else role for h, role in mapping.items()}
        super().choose(mapping, where, strict=strict)

    def require_captions(self) -> None:
        if not self.having("events"):
            super().require_captions()

    def reader(
        self, file: LabelFile, grid: Grid, roles: Sequence[str], **options: Any
    ) -> RowReader:
        if self._has_spans and "offset" in roles:
            file.layout = grid.layout or "events"
            return _SpanReader(file, grid, roles, are_replies=self.candidates, **options)
        if "events" in roles:
            file.layout = "events" if file.layout == "metadata" else file.layout
        elif not self.candidates:
            return super().reader(file, grid, roles, **options)
        return _ReplyReader(file, grid, roles, are_replies=self.candidates, **options)

    def _choose_captions(self) -> None:
        named = (c for c in self.free() if fold(c.heading) == "events")
        self.give("events", [c for c in named if any(s.startswith("[{") for s in c.sample)][:1])
        self._has_spans = not self.having("events") and self._finds_spans()
        if not self._has_spans:
            super()._choose_captions()
            return
        for column in self.free(""):
            self.meanings[column] = _HEADINGS.meaning(column.heading)
        self.give("", filter(self._is_length_of_spans, self.free("duration")))
        super()._choose_captions()
        if not self.captions() and not self.doubts:
            self._choose_class_labels()
        for role in TIMED_ROLES:
            self.by_heading(role, self.free(role))

    def _finds_spans(self) -> bool:
        """Whether the times lie within the clips, and do not say where a clip was cut from."""
        names = self.having("file_name")
        says_onset = any("onset" in words_in(column.heading) for column in self.columns)
        if says_onset:
            own = (c for c in self.free("offset") if _HEADINGS.role(c.heading))
            self.meanings |= dict.fromkeys(own, Meaning("clip_offset"))
        self._time_columns()
        starts, ends, lengths = map(self._times, ("offset", "end", "duration"))
        if not starts or any(self.meanings[column].rank == YOUTUBE_RANK for column in names):
            return False
        are_several = any(map(self._divides_clips, starts))
        has_source = bool(self.having("source") or self.free("source"))
        if ends:
            return says_onset or are_several or not has_source
        return bool(lengths) and (says_onset or (are_several and not has_source))

    def _times(self, role: str) -> list[Column]:
        found = [c for c in self.free(role) if any(map(values.is_time, c.sample))]
        return self.having(role) or self.best(found)

    def _is_length_of_spans(self, column: Column) -> bool:
        """Whether a duration beside a start and an end is the span's, and not the clip's."""
        if not (ends := self._times("end")):
            return False
        rows = zip(self._times("offset")[0].texts(), ends[0].texts(), column.texts(), strict=True)
        timed = (map(values.seconds, row) for row in rows if all(map(values.is_time, row)))
        gaps = (abs(end - start - length) for start, end, length in islice(timed, SAMPLE_SIZE))
        return self._divides_clips(column) or all(gap < _SAME_LENGTH for gap in gaps)

    def _choose_class_labels(self) -> None:
        """Events may be named by single words or codes, which elsewhere are no captions."""
        texts = [
            column
            for column in self.free("", "label", "event", "remark", "text")
            if column.sample and not (column.holds_numbers or column.holds_recordings)
            if fold(column.heading) not in _TOOLS_OWN
        ]
        texts = preferring(texts, lambda c: not _LABEL_WORDS.isdisjoint(words_in(c.heading)))
        if texts:
            self.settle(CAPTION, [[column] for column in texts])

    def _doubt_times(self) -> None:
        if not (self._has_spans and self.having("offset")):
            super()._doubt_times()

    def _choose_scores(self) -> None:
        if not self._has_spans:  # A number beside a span is no score of its clip.
            super()._choose_scores()


_Person = tuple[str, str, str]  # A clip, a rater and a language.


@dataclass
class _Annotation:
    """One person's rows about one clip."""

    label: Label  # Of the first row.
    caption: str = ""
    spans: dict[tuple[str, str], list[Span]] = field(default_factory=dict)  # By id and sentence.

    def as_label(self) -> Label:
        events = tuple(Event(text, tuple(sorted(own))) for (_, text), own in self.spans.items())
        caption = self.caption or joined_caption(events)[:MAX_CAPTION_LENGTH]
        tokens = self.label.tokens if caption == self.label.caption else None
        label = replace(self.label, caption=caption, tokens=tokens)
        return replace(label, events=events, is_joined=not self.caption)


class _SpanReader(RowReader):
    """For a table with a row for each span. Without an `event`, equal sentences are one event."""

    def __init__(self, file: LabelFile, grid: Grid, roles: Sequence[str], **options: Any) -> None:
        self._is_by_length = "end" not in roles
        own = {"offset": "span_start", "clip_offset": "offset"}
        own["duration" if self._is_by_length else "end"] = "span_end"
        super().__init__(file, grid, [own.get(role, role) for role in roles], **options)
        ends = (self.place[role] for role in ("span_start", "span_end"))
        self._units = [seconds_in_unit(grid.header[index]) for index in ends]
        self._annotations: list[_Annotation] = []
        self._latest: dict[_Person, _Annotation] = {}
        self._by_caption: dict[tuple[_Person, str], _Annotation] = {}

    def read_all(self) -> None:
        super().read_all()
        reported = {problem.row for problem in self.grid.problems}
        for row, cells in self.grid.rows:  # A record has many rows, which may each lack a sentence.
            if row not in reported and self._times(cells) and not self._captions(cells):
                self.grid.report(row, Message("the caption is empty."))
        self.file.labels = [
            each.as_label() for each in self._annotations if each.caption or each.spans
        ]

    def _read(self, row: int, cells: Sequence[Cell], captions: list[tuple[str, str]]) -> None:
        if captions or self._times(cells) or self.file.layout not in _EVENT_LISTS:
            super()._read(row, cells, captions)
        else:
            self._check_name(cells, has_captions=False)
            self.file.clips[self._record_clip(row, cells)].is_silent = True

    def _captions(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        own = self._text(cells, "clip_caption")
        return super()._captions(cells) or [(own, CAPTION)] * bool(own and not self._times(cells))

    def _keep(self, label: Label, cells: Sequence[Cell]) -> None:
        times = self._times(cells)
        caption = self._text(cells, "clip_caption")[:MAX_CAPTION_LENGTH] if times else label.caption
        annotation = self._annotation_for(label, caption, is_span=bool(times))
        if times:
            span, event = self._span(label, times), (self._text(cells, "event"), label.caption)
            annotation.spans.setdefault(event, []).append(span)

    def _annotation_for(self, label: Label, caption: str, *, is_span: bool) -> _Annotation:
        """The annotation that a row belongs to. `caption` is the clip's, if the row gives one.

        A span goes with its clip's caption, or without one with its rater's latest annotation.
        Any other caption of the clip begins a new annotation, unless the latest has none yet.
        """
        person = (label.file_name, label.rater, label.language)
        annotation = self._latest.get(person)
        if is_span and (person, caption) in self._by_caption:
            annotation = self._by_caption[person, caption]
        elif annotation is None or (annotation.caption and caption):
            self._annotations.append(annotation := _Annotation(label))
        if caption:
            annotation.caption, self._by_caption[person, caption] = caption, annotation
        self._latest[person] = annotation
        return annotation

    def _times(self, cells: Sequence[Cell]) -> list[str]:
        """The start and the end as they are written; nothing if the row has neither."""
        times = [self.namer.given(cells, role) for role in ("span_start", "span_end")]
        return times if any(times) else []

    def _span(self, label: Label, times: Sequence[str]) -> Span:
        if not all(times):
            raise InputError("“%(text)s” needs both a start and an end.", text=label.caption[:80])
        start, end = (
            time if unit == 1 else round(time * unit, 6)
            for time, unit in zip(map(values.seconds, times), self._units, strict=True)
        )
        end = round(start + end, 6) if self._is_by_length else end
        return checked_span(label.caption, start, end, self.file.clips[label.file_name].duration)


class _ReplyReader(RowReader):
    """For a row with all of a caption's events: as JSON under `events`, or in a model's reply."""

    def __init__(self, file: LabelFile, grid: Grid, roles: Sequence[str], **options: Any) -> None:
        super().__init__(file, grid, roles, **options)
        self._by_row = {id(cells): self._events_in(cells) for _, cells in grid.rows}
        found = self._by_row.values()
        self._has_times = "events" in self.place or any(isinstance(x, TimedReply) for x in found)

    def _events_in(self, cells: Sequence[Cell]) -> TimedReply | Message | None:
        """The row's events, or why it has none."""
        length = self.namer.given(cells, "duration")
        duration = self.namer.seconds("duration", length) if values.is_time(length) else None
        try:
            if "events" not in self.place:
                reply = cells[self.captions[0][0]] if len(self.captions) == 1 else ""
                is_text = reply and isinstance(reply, str)
                return read_timed_reply(str(reply), duration or OPEN_END) if is_text else None
            listed = json.loads(self.namer.given(cells, "events") or "[]")
            return read_json_events(listed, duration) if listed else None
        except (ValueError, RecursionError):
            return Message("its events are not valid JSON.")
        except InputError as error:
            return error.with_traceback(None)
        except IndexError:  # The row ends before its caption.
            return None

    def _captions(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        found = self._by_row[id(cells)]
        if not isinstance(found, TimedReply):
            return super()._captions(cells)
        role = self.captions[0][1] if self.captions else CAPTION
        return self._own_captions(cells) or [(found.caption[:MAX_CAPTION_LENGTH], role)]

    def _own_captions(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        """Those that stand beside the events, in a column of their own."""
        return super()._captions(cells) if "events" in self.place else []

    def _keep(self, label: Label, cells: Sequence[Cell]) -> None:
        found = self._by_row[id(cells)]
        if isinstance(found, TimedReply):
            is_own = bool(self._own_captions(cells))
            is_joined = not is_own and found.caption == joined_caption(found.events)
            tokens = label.tokens if is_own else None
            label = replace(label, tokens=tokens, events=found.events, is_joined=is_joined)
            for problem in found.problems:
                self.grid.report(label.row, problem)
        elif found and self._has_times:
            self.grid.report(label.row, found)
        super()._keep(label, cells)


def given_labels(
    row: int, clip: str, given: Any, *, is_reply: bool, duration: float | None = OPEN_END
) -> tuple[list[Label] | None, list[Message]]:
    """The captions in a Python value, and what was left out. None if it holds no events.

    It may be a list of events, a list of such lists, or if `is_reply` a model's reply about a clip
    of this `duration`.
    """
    listed = given if isinstance(given, list | tuple) else []
    captions = [listed] if are_events(listed) else listed
    is_text = is_reply and isinstance(given, str)
    if not (is_text or any(map(are_events, captions))):
        return None, []
    labels, problems = [], list[Message]()
    for own in [given] if is_text else captions:
        try:
            found = (
                read_timed_reply(given, duration) if is_text else read_json_events(_as_json(own))
            )
        except InputError as error:
            problems.append(error.with_traceback(None))
        else:
            is_joined = found.caption == joined_caption(found.events)
            labels.append(Label(row, clip, found.caption, events=found.events, is_joined=is_joined))
            problems += found.problems
    return None if is_text and not labels else labels, problems


def are_events(value: Any) -> bool:
    is_list = isinstance(value, list | tuple)
    return is_list and any(isinstance(each, Event) or has_times(each) for each in value)


def _as_json(events: Any) -> list[Any]:
    listed = events if isinstance(events, list | tuple) else [events]
    return [each._asdict() if isinstance(each, Event) else each for each in listed]
