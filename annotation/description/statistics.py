"""The figures that describe a corpus in one language: the paper's Tables 1 to 3 and Figure 1."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.corpus import ClipRecord, Corpus
from annotation.description.tags import Merges, TagCount, Tagger, count_tags
from ml.tokens import Tokenizer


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
        return {
            "clips": self.clips,
            "captioned_clips": self.captioned_clips,
            "captions": self.captions,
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


def describe(
    corpus: Corpus,
    language: str,
    *,
    tokenizer: Tokenizer = "word",
    questions: Iterable[str] | None = None,
    merges: Merges | None = None,
    split: str = "",
) -> Description:
    """`questions` are keys, by default those that have answers.

    Narrow to a split with `split`, not `corpus.where`: its unseen words need the training split.
    """
    splits = _summaries(corpus.clips, "split", language, tokenizer)
    # Clotho calls its training set "development", so without a "train" the largest split stands in.
    training = "train" if "train" in splits else next(iter(splits), "")
    unseen = {
        name: _unseen(summary, splits[training])
        for name, summary in splits.items()
        if name != training and split in ("", name) and summary.words and splits[training].words
    }
    corpus = corpus.where(split=split, language=language)
    captions = [caption for clip in corpus.clips for caption in clip.captions]
    if questions is None:
        questions = dict.fromkeys(key for caption in captions for key in caption.answers)
    return Description(
        language=language,
        tokenizer=tokenizer,
        overall=summarise(corpus.clips, language, tokenizer),
        splits={name: summary for name, summary in splits.items() if split in ("", name)},
        scenes=_summaries(corpus.clips, "scene", language, tokenizer),
        training_split=training,
        unseen=unseen,
        tags={
            question: count_tags(corpus, language, Tagger(question, (merges or {}).get(question)))
            for question in questions
        },
        machine_translated=sum(caption.origin == "translated" for caption in captions),
    )


def summarise(clips: Sequence[ClipRecord], language: str, tokenizer: Tokenizer) -> Summary:
    captions = [clip.captions_in(language) for clip in clips]
    sentences = [tuple(caption.tokens(tokenizer)) for own in captions for caption in own]
    durations = [clip.duration for clip in clips if clip.duration is not None]
    return Summary(
        clips=len(clips),
        captioned_clips=sum(map(bool, captions)),
        timed_clips=len(durations),
        hours=sum(durations) / 3600 if durations else None,
        lengths=Counter(map(len, sentences)),
        words=Counter(word for sentence in sentences for word in sentence),
        distinct_sentences=len(set(sentences)),
    )


def _summaries(
    clips: Iterable[ClipRecord], by: str, language: str, tokenizer: Tokenizer
) -> dict[str, Summary]:
    groups = defaultdict(list)
    for clip in clips:
        if name := getattr(clip, by):
            groups[name].append(clip)
    largest_first = sorted(groups, key=lambda name: (-len(groups[name]), name))
    return {name: summarise(groups[name], language, tokenizer) for name in largest_first}


def _unseen(summary: Summary, training: Summary) -> Unseen:
    words = [pair for pair in summary.words.most_common() if pair[0] not in training.words]
    return Unseen(words, sum(count for _, count in words) / summary.words.total())
