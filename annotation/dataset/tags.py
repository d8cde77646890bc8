"""Counts the tags in a corpus. The counts are always derived; the answers never change."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from earmark.text.tags import Tag, read_tag, split_answer

# For each question, the tags that were merged and what each was merged into.
Merges = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class TagCount:
    tag: str
    count: int  # Answers that name it.
    share: float  # Of all the tags in the answers to this question.
    spellings: list[str]  # Commonest first.


class Tagger:
    """Splits the answers to one question into tags, normalises them and applies the merges."""

    def __init__(self, question: str, merges: Mapping[str, str] | None = None) -> None:
        self.question = question
        self._into = {self._rule_key(tag): into for tag, into in (merges or {}).items()}
        self._resolved: dict[str, tuple[str, str]] = {}

    def key(self, tag: str) -> str:
        """Equal for tags that are counted as one."""
        return self._resolve(self._rule_key(tag))[0]

    def keys(self, answer: str) -> set[str]:
        return {self._resolve(tag.key)[0] for tag in split_answer(answer, self.question)}

    def count(self, answers: Iterable[str]) -> list[TagCount]:
        """Counts the answers that name each tag, commonest tag first.

        `answers` may be a `Counter`.
        """
        counts: Counter[str] = Counter()
        variants: defaultdict[str, Counter[Tag]] = defaultdict(Counter)
        for answer, times in Counter(answers).items():
            tags = {self._resolve(tag.key)[0]: tag for tag in split_answer(answer, self.question)}
            for key, tag in tags.items():
                counts[key] += times
                variants[key][tag] += times
        chosen = dict(map(self._resolve, self._into))
        total = counts.total()
        rows = [
            TagCount(
                tag=chosen.get(key) or _commonest(variants[key], "name")[0],
                count=count,
                share=count / total,
                spellings=_commonest(variants[key], "spelling"),
            )
            for key, count in counts.items()
        ]
        return sorted(rows, key=lambda row: (-row.count, row.tag))

    def _rule_key(self, tag: str) -> str:
        return read_tag(tag, self.question).key

    def _resolve(self, key: str) -> tuple[str, str]:
        """The key and the chosen name at the end of a chain of merges."""
        if key not in self._into:
            return key, ""
        if key not in self._resolved:
            end, name, visited = key, "", set()
            while end in self._into and end not in visited:
                visited.add(end)
                name = self._into[end]
                end = self._rule_key(name)
            self._resolved[key] = end, name
        return self._resolved[key]


def clips_tagged(
    corpus: Corpus, language: str, tagger: Tagger, tag: str
) -> list[tuple[ClipRecord, list[CaptionRecord]]]:
    """Each clip with the captions whose answers name the tag; those with the most come first."""
    key = tagger.key(tag)

    def names_tag(caption: CaptionRecord) -> bool:
        return key in tagger.keys(caption.answers.get(tagger.question, ""))

    found = []
    for clip in corpus.clips:
        if captions := list(filter(names_tag, clip.captions_in(language))):
            found.append((clip, captions))
    return sorted(found, key=lambda pair: -len(pair[1]))


def _commonest(variants: Counter[Tag], part: str) -> list[str]:
    counts: Counter[str] = Counter()
    for tag, times in variants.items():
        counts[getattr(tag, part)] += times
    return sorted(counts, key=lambda text: (-counts[text], len(text), text))
