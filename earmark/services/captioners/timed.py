"""Has any captioner say when each sound is heard: in its reply, or else window by window."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.events import OPEN_END, Event, Span, events_as_json, joined_caption, merged
from earmark.messages import phrase
from earmark.services.captioners.answers import Answer, Answers, Usage
from earmark.services.captioners.base import BaseCaptioner, as_caption
from earmark.text.timed_replies import TimedReply, read_timed_reply

if TYPE_CHECKING:
    from earmark.services.captioners.recordings import AudioPart

WINDOW = 5.0  # Seconds, for a captioner that gives no times.
LEFT_OUT = phrase("lines without usable times")


class TimedCaptioner(BaseCaptioner):
    """Gives a captioner each sound in windows, and makes events of its replies.

    Times are read from the replies. Unless the captioner `tells_times`, a reply without them is
    one event that fills its window. Equal sentences of neighbouring windows are joined.
    """

    def __init__(
        self, inner: BaseCaptioner, window: float = WINDOW, *, tells_times: bool = False
    ) -> None:
        self.inner, self.window, self.tells_times = inner, window, tells_times
        self.kind, self.name, self.model = inner.kind, inner.name, inner.model
        self.host, self.prompt, self.parallel = inner.host, inner.prompt, inner.parallel
        self.keeps_answers = inner.keeps_answers

    def details(self) -> dict[str, Any]:
        timing = {"window": self.window, "tells_times": self.tells_times}
        return self.inner.details() | {"timing": timing}

    def fingerprint(self) -> object:
        return [self.inner.fingerprint() or self.name, self.window, self.tells_times]

    def check_lengths(self, clips: Iterable[tuple[str, float]]) -> None:
        self.inner.check_lengths((name, min(seconds, self.window)) for name, seconds in clips)

    def replies(self, sounds: Iterable[Sound]) -> Answers[Sound]:
        from earmark.services.captioners.recordings import windows_of  # Pages load no FFmpeg.

        # By the identity of a window's sound: the whole sound, its windows, and the one.
        waiting: dict[int, tuple[Sound, list[AudioPart], AudioPart]] = {}
        unanswered: dict[int, int] = {}  # By the identity of a whole sound.
        unreadable: list[tuple[Sound, Answer]] = []

        def windows(scratch: Path) -> Iterator[Sound]:
            for sound in sounds:
                try:
                    with sound.fetch() as path:
                        parts = list(windows_of(path, sound.name, self.window, scratch))
                except InputError as error:
                    unreadable.append((sound, Answer(error=error, is_final=False)))
                    continue
                unanswered[id(sound)] = len(parts)
                for part in parts:
                    own = Sound.from_file(part.path, sound.name)
                    waiting[id(own)] = sound, parts, part
                    yield own

        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(self.inner.replies(windows(Path(scratch)))) as replies,
        ):
            for window, reply in replies:
                sound, parts, part = waiting.pop(id(window))
                part.answer = reply
                part.path.unlink()
                unanswered[id(sound)] -= 1
                if not unanswered[id(sound)]:
                    del unanswered[id(sound)]
                    yield sound, self._answer(parts)
        yield from unreadable

    def _answer(self, parts: Sequence["AudioPart"]) -> Answer:
        """The events of all windows. If one window fails, so does the sound: it may hold any."""
        usage = Usage()
        for part in parts:
            usage.add(part.answer)
        answer = Answer(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            seconds=usage.seconds,
            model=parts[0].answer.model,
            is_final=all(part.answer.is_final for part in parts),
            removed=[],
        )
        try:  # A window with an empty reply may be silent.
            read = [self._read(p) for p in parts if p.answer.error or p.answer.text.strip()]
        except InputError as error:
            return replace(answer, error=error)
        if not (events := merged(event for each in read for event in each.events)):
            return replace(answer, error=InputError("The answer is empty."))
        # A caption of its own is about the whole sound only if there is one window.
        has_own = len(parts) == 1 and read[0].caption != joined_caption(read[0].events)
        return replace(
            answer,
            text=read[0].caption if has_own else joined_caption(events),
            events=events_as_json(events),
            removed=[LEFT_OUT] * any(each.problems for each in read),
        )

    def _read(self, part: "AudioPart") -> TimedReply:
        """A window's reply, with its times on the time line of the whole sound."""
        reply, length = part.answer, part.end - part.start
        if reply.error:
            raise reply.error
        if self.tells_times or _has_times(reply.text):
            try:
                read = read_timed_reply(reply.text, length)
            except InputError as cause:
                raise InputError("Its times cannot be read: %(cause)s", cause=cause) from None
        else:
            sentence = _sentence(reply.text)
            read = TimedReply(sentence, (Event(sentence, (Span(0, length),)),), [])

        def moved(span: Span) -> Span:
            # An end past the window would claim time that the captioner did not hear.
            return Span(*(round(float(part.start + min(time, length)), 3) for time in span))

        events = tuple(Event(_sentence(text), (*map(moved, spans),)) for text, spans in read.events)
        return read._replace(events=events)


def _has_times(reply: str) -> bool:
    with suppress(InputError):
        return bool(read_timed_reply(reply, OPEN_END))
    return False


def _sentence(text: str) -> str:
    if (answer := as_caption(Answer(text))).error:
        raise answer.error
    return answer.text
