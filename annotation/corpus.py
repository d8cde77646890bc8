"""A project's clips and captions as plain values.

The current data and a snapshot both read as a `Corpus`, so statistics, exports, training and
scoring are written once for the two.
"""

import marshal
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

from earmark.text.tokens import Tokenizer, tokenize

CLIPS_IN_MEMORY = 10_000
Item = TypeVar("Item")


class Spool(Sequence[Item]):
    """Stores `rows` of plain values on disk. `load` builds an item from its row on each read."""

    def __init__(self, rows: Iterable[Any], load: Callable[[Any], Item]) -> None:
        self._load = load
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (It is closed with the spool.)
        weakref.finalize(self, self._file.close)
        self._starts = array("Q", [0])
        for row in rows:
            self._starts.append(self._starts[-1] + self._file.write(marshal.dumps(row)))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[Item]:
        return map(self._read, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return list(map(self._read, chosen)) if isinstance(chosen, range) else self._read(chosen)

    def _read(self, index: int) -> Item:
        self._file.seek(start := self._starts[index])
        return self._load(marshal.loads(self._file.read(self._starts[index + 1] - start)))


@dataclass(frozen=True, slots=True)
class CaptionRecord:
    text: str
    language: str
    words: Sequence[str]
    given_tokens: Sequence[str] | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    rater: str = ""  # A pseudonym, or the id that an imported file gave.
    origin: str = "imported"  # One of Caption.Origin.
    draft: str = ""  # The machine's sentence that the rater started from.
    drafted_by: str = ""
    # In the JSON form of `earmark.events`. With events, `text` may be empty.
    events: Sequence[Mapping[str, Any]] = ()

    def tokens(self, tokenizer: Tokenizer = "word") -> Sequence[str]:
        if tokenizer == "word":
            return self.words
        return tokenize(self.text, tokenizer, self.given_tokens)


@dataclass(frozen=True, slots=True)
class ClipRecord:
    id: int
    name: str
    captions: Sequence[CaptionRecord] = ()
    split: str = ""
    scene: str = ""
    duration: float | None = None
    media: str = ""  # The original's name in storage; empty if there is none, or it is withheld.
    content_hash: str = ""
    source: str = ""
    offset: float | None = None
    licence: str = ""
    author: str = ""
    original_name: str = ""  # Set in an export with audio, which may have to rename it.
    is_private: bool = False  # Now, also in a snapshot. See `annotation.privacy`.

    @property
    def end(self) -> float | None:
        """Where in its source it ends."""
        if self.offset is None or self.duration is None:
            return None
        return round(self.offset + self.duration, 6)

    def captions_in(self, language: str) -> list[CaptionRecord]:
        """Those with a sentence about the whole clip."""
        return [each for each in self.captions if each.language == language and each.text]

    def timelines_in(self, language: str) -> list[CaptionRecord]:
        """The captions that have events."""
        return [each for each in self.captions if each.language == language and each.events]


@dataclass(frozen=True)
class Corpus:
    clips: Sequence[ClipRecord]

    @classmethod
    def of(cls, clips: Iterable[ClipRecord]) -> "Corpus":
        """Reads the clips once. More than `CLIPS_IN_MEMORY` are kept in a temporary file."""
        rest = iter(clips)
        first = list(islice(rest, CLIPS_IN_MEMORY + 1))
        if len(first) <= CLIPS_IN_MEMORY:
            return cls(first)
        return cls(Spool(map(_as_values, chain(first, rest)), _from_values))

    @cached_property
    def languages(self) -> list[str]:
        return sorted({caption.language for clip in self.clips for caption in clip.captions})

    @cached_property
    def has_drafts(self) -> bool:
        return any(caption.drafted_by for clip in self.clips for caption in clip.captions)

    @cached_property
    def has_events(self) -> bool:
        return any(caption.events for clip in self.clips for caption in clip.captions)

    @cached_property
    def splits(self) -> list[str]:
        return sorted({clip.split for clip in self.clips} - {""})

    def where(
        self, *, split: str = "", scene: str = "", language: str = "", timed: bool = False
    ) -> "Corpus":
        """The clips of one split or scene, holding their captions in one language.

        A caption in that language that has only events is kept if `timed`.
        """
        if not (split or scene or language):
            return self

        def narrowed(clip: ClipRecord) -> ClipRecord:
            own = [c for c in clip.captions if c.language == language and (timed or c.text)]
            return replace(clip, captions=own)

        return Corpus.of(
            narrowed(clip) if language else clip
            for clip in self.clips
            if split in ("", clip.split) and scene in ("", clip.scene)
        )

    def by_name(self) -> Iterator[tuple[int, ClipRecord]]:
        """Each clip with its index, in the order of their names."""
        names = [clip.name for clip in self.clips]
        order = sorted(range(len(names)), key=names.__getitem__)
        return ((index, self.clips[index]) for index in order)


_caption_values = attrgetter(*(field.name for field in fields(CaptionRecord)))
_clip_values = attrgetter(*(field.name for field in fields(ClipRecord)))


def _as_values(clip: ClipRecord) -> tuple[Any, ...]:
    pk, name, captions, *rest = _clip_values(clip)
    return pk, name, list(map(_caption_values, captions)), *rest


def _from_values(values: tuple[Any, ...]) -> ClipRecord:
    pk, name, captions, *rest = values
    return ClipRecord(pk, name, [CaptionRecord(*caption) for caption in captions], *rest)
