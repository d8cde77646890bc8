"""A project's clips and captions as plain values.

The current data and a snapshot both read as a `Corpus`, so statistics, exports, training and
scoring are written once for the two.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain, islice, starmap
from operator import attrgetter
from typing import Any

from annotation.spools import BLOCK, Spool
from earmark.progress import batched
from earmark.text.tokens import Tokenizer, tokenize

CLIPS_IN_MEMORY = 10_000


# Records are never changed. They are not frozen, since building them would take four times as long.
@dataclass(slots=True)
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


@dataclass(slots=True)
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


@dataclass
class CorpusCounts:
    """What a corpus holds. Each counter is in the order in which its keys first occur."""

    # Clips:
    splits: Counter[str] = field(default_factory=Counter)  # With "" for those that have none.
    scenes: Counter[str] = field(default_factory=Counter)  # Likewise.
    sizes: Counter[int] = field(default_factory=Counter)  # By their number of captions.
    recordings: int = 0
    private: int = 0
    # Captions:
    languages: Counter[str] = field(default_factory=Counter)
    origins: Counter[str] = field(default_factory=Counter)
    drafted_by: Counter[str] = field(default_factory=Counter)
    answers: Counter[str] = field(default_factory=Counter)  # By the question's key.
    with_events: int = 0

    @property
    def captions(self) -> int:
        return self.languages.total()

    def add(self, clips: Sequence[ClipRecord]) -> None:
        self.splits.update([clip.split for clip in clips])
        self.scenes.update([clip.scene for clip in clips])
        self.sizes.update([len(clip.captions) for clip in clips])
        self.recordings += sum(1 for clip in clips if clip.media)
        self.private += sum(1 for clip in clips if clip.is_private)
        captions = [caption for clip in clips for caption in clip.captions]
        self.languages.update([caption.language for caption in captions])
        self.origins.update([caption.origin for caption in captions])
        self.drafted_by.update([caption.drafted_by for caption in captions if caption.drafted_by])
        self.answers.update([key for caption in captions for key in caption.answers])
        self.with_events += sum(1 for caption in captions if caption.events)


class Corpus:
    """Clips that can be read many times, and their counts, which need no reading."""

    def __init__(self, clips: Iterable[ClipRecord]) -> None:
        """Reads the clips once. More than `CLIPS_IN_MEMORY` are kept in a temporary file."""
        self.counts = CorpusCounts()
        rest = self._counted(clips)
        self.clips: Sequence[ClipRecord] = list(islice(rest, CLIPS_IN_MEMORY + 1))
        if len(self.clips) > CLIPS_IN_MEMORY:
            self.clips = Spool(map(_as_values, chain(self.clips, rest)), _from_values)

    def _counted(self, clips: Iterable[ClipRecord]) -> Iterator[ClipRecord]:
        for batch in batched(clips, BLOCK):
            self.counts.add(batch)
            yield from batch

    @property
    def languages(self) -> list[str]:
        return sorted(self.counts.languages)

    @property
    def has_drafts(self) -> bool:
        return bool(self.counts.drafted_by)

    @property
    def has_events(self) -> bool:
        return bool(self.counts.with_events)

    @property
    def splits(self) -> list[str]:
        return sorted(filter(None, self.counts.splits))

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
            return clip if own == clip.captions else replace(clip, captions=own)

        return Corpus(
            narrowed(clip) if language else clip
            for clip in self.clips
            if split in ("", clip.split) and scene in ("", clip.scene)
        )


_caption_values = attrgetter(*(field.name for field in fields(CaptionRecord)))
_clip_values = attrgetter(*(field.name for field in fields(ClipRecord)))


def _as_values(clip: ClipRecord) -> tuple[Any, ...]:
    pk, name, captions, *rest = _clip_values(clip)
    return pk, name, list(map(_caption_values, captions)), *rest


def _from_values(values: tuple[Any, ...]) -> ClipRecord:
    clip = ClipRecord(*values)
    clip.captions = list(starmap(CaptionRecord, values[2]))
    return clip
