"""The figures that describe a corpus in one language: the paper's Tables 1 to 3 and Figure 1."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from annotation.corpus import ClipRecord
from annotation.dataset.tags import Merges, TagCount, Tagger
from annotation.events import count_spans
from earmark.splits import training_split
from earmark.text.tokens import Tokenizer

SENTENCES_COUNTED_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class Summary:
    """A row of Table 3. What cannot be known, such as the mean of no captions, is None."""

    clips: int
    captioned_clips: int
    timed_clips: int  # Those whose duration is known, which are the ones that `hours` adds up.
    hours: float | None
    lengths: Counter[int]  # How many captions have each number of tokens.
    words: Counter[str]
    distinct_sentences: int
    events: int | None = None  # None, like `spans`, if the project is not timed.
    spans: int | None = None

    @property
    def captions(self) -> int:
        return self.lengths.total()

    @property
    def vocabulary(self) -> int:
        return len(self.words)

    @property
    def mean_tokens(self) -> float | None:
        return self.words.total() / self.captions if self.captions else None

    @property
    def max_tokens(self) -> int | None:
        return max(self.lengths, default=None)

    @property
    def min_tokens(self) -> int | None:
        return min(self.lengths, default=None)

    def as_json(self) -> dict[str, Any]:
        timed = {} if self.events is None else {"events": self.events, "spans": self.spans}
        return {
            "clips": self.clips,
            "captioned_clips": self.captioned_clips,
            "captions": self.captions,
            **timed,
            "timed_clips": self.timed_clips,
            "hours": None if self.hours is None else round(self.hours, 4),
            "mean_tokens": None if self.mean_tokens is None else round(self.mean_tokens, 2),
            "max_tokens": self.max_tokens,
            "min_tokens": self.min_tokens,
            "vocabulary": self.vocabulary,
            "distinct_sentences": self.distinct_sentences,
            "lengths": {str(length): count for length, count in sorted(self.lengths.items())},
        }


@dataclass(frozen=True, slots=True)
class Unseen:
    """The words of one split that the training split never uses."""

    words: list[tuple[str, int]]  # With their counts, commonest first.
    share: float  # Of the split's tokens.


@dataclass(frozen=True, slots=True)
class Description:
    """All statistics of a corpus in one language."""

    language: str
    tokenizer: Tokenizer
    overall: Summary
    splits: Mapping[str, Summary]  # Largest first. Clips without a split are only in `overall`.
    scenes: Mapping[str, Summary]
    training_split: str
    unseen: Mapping[str, Unseen]  # For each of the other splits.
    tags: Mapping[str, list[TagCount]]  # For each question.
    machine_translated: int

    def as_json(self) -> dict[str, Any]:
        return {
            "language": self.language,
            "tokenizer": self.tokenizer,
            **self.overall.as_json(),
            "machine_translated": self.machine_translated,
            "splits": {name: summary.as_json() for name, summary in self.splits.items()},
            "scenes": {name: summary.as_json() for name, summary in self.scenes.items()},
            "training_split": self.training_split or None,
            "unseen": {
                name: {"words": dict(unseen.words), "share": round(unseen.share, 6)}
                for name, unseen in self.unseen.items()
            },
            "tags": {
                question: [
                    {"tag": row.tag, "count": row.count, "share": round(row.share, 6)}
                    for row in rows
                ]
                for question, rows in self.tags.items()
            },
        }


@dataclass
class Totals:
    """Adds clips up to a `Summary`, without keeping them."""

    is_timed: bool = False
    clips: int = 0
    captioned_clips: int = 0
    events: int = 0
    spans: int = 0
    timed_clips: int = 0
    seconds: float = 0
    lengths: Counter[int] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)
    sentence_hashes: "array[int]" = field(default_factory=lambda: array("q"))
    uncounted: list[Sequence[str]] = field(default_factory=list)

    def add(
        self,
        clip: ClipRecord,
        sentences: Sequence[Sequence[str]],
        events: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        self.clips += 1
        self.captioned_clips += bool(sentences or events)
        if events:
            self.events += len(events)
            self.spans += count_spans(events)
        self.timed_clips += clip.duration is not None
        self.seconds += clip.duration or 0
        self.uncounted += sentences
        if len(self.uncounted) >= SENTENCES_COUNTED_AT_ONCE:
            self._count_sentences()

    def _count_sentences(self) -> None:
        self.lengths.update(map(len, self.uncounted))
        self.words.update(chain.from_iterable(self.uncounted))
        self.sentence_hashes.extend(map(hash, map(tuple, self.uncounted)))
        self.uncounted.clear()

    def summary(self) -> Summary:
        self._count_sentences()
        return Summary(
            clips=self.clips,
            captioned_clips=self.captioned_clips,
            timed_clips=self.timed_clips,
            hours=self.seconds / 3600 if self.timed_clips else None,
            lengths=self.lengths,
            words=self.words,
            distinct_sentences=_count_distinct(self.sentence_hashes),
            events=self.events if self.is_timed else None,
            spans=self.spans if self.is_timed else None,
        )


def describe(
    clips: Iterable[ClipRecord],
    language: str,
    *,
    tokenizer: Tokenizer = "word",
    questions: Iterable[str] | None = None,
    merges: Merges | None = None,
    split: str = "",
    is_timed: bool = False,
) -> Description:
    """Computes the statistics in one pass. `questions` are keys, by default those with answers.

    Narrow to a split with `split`, not with fewer clips: its unseen words need the training split.
    """
    overall, translated = Totals(is_timed), 0
    by_split: defaultdict[str, Totals] = defaultdict(lambda: Totals(is_timed))
    by_scene: defaultdict[str, Totals] = defaultdict(lambda: Totals(is_timed))
    answers: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for clip in clips:
        captions = clip.captions_in(language)
        sentences = [caption.tokens(tokenizer) for caption in captions]
        timelines = clip.timelines_in(language) if is_timed else ()
        events = [event for caption in timelines for event in caption.events]
        if clip.split:
            by_split[clip.split].add(clip, sentences, events)
        if split not in ("", clip.split):
            continue
        overall.add(clip, sentences, events)
        if clip.scene:
            by_scene[clip.scene].add(clip, sentences, events)
        for caption in captions:
            translated += caption.origin == "translated"
            for question, answer in caption.answers.items():
                answers[question][answer] += 1
    splits = _largest_first(by_split)
    training = training_split(splits) or next(iter(splits), "")
    return Description(
        language=language,
        tokenizer=tokenizer,
        overall=overall.summary(),
        splits={name: summary for name, summary in splits.items() if split in ("", name)},
        scenes=_largest_first(by_scene),
        training_split=training,
        unseen={
            name: _unseen(summary, splits[training])
            for name, summary in splits.items()
            if name != training and split in ("", name) and summary.words and splits[training].words
        },
        tags={
            question: Tagger(question, (merges or {}).get(question)).count(answers[question])
            for question in (list(answers) if questions is None else questions)
        },
        machine_translated=translated,
    )


def _count_distinct(numbers: Sequence[int]) -> int:
    """By sorting, which takes a fraction of the memory of a set."""
    return len(numbers) and 1 + int(np.count_nonzero(np.diff(np.sort(numbers))))


def _largest_first(groups: Mapping[str, Totals]) -> dict[str, Summary]:
    names = sorted(groups, key=lambda name: (-groups[name].clips, name))
    return {name: groups[name].summary() for name in names}


def _unseen(summary: Summary, training: Summary) -> Unseen:
    words = [pair for pair in summary.words.most_common() if pair[0] not in training.words]
    return Unseen(words, sum(count for _, count in words) / summary.words.total())
