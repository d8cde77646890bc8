"""The `support` metric: how much of a caption its references bear out, and what it omits.

Both compare content words with another text: `support` the caption's with the references, and
`omissions` the references' with the caption. The words that it names can be marked in a caption,
and counted in a table. See docs/reference/metrics.md.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from typing import Any, NamedTuple, TypedDict, cast

import numpy as np
import regex
from numpy.typing import NDArray

from earmark.messages import phrase
from earmark.metrics.measure import Context, Floats, Measure
from earmark.metrics.semantic import Semantic
from earmark.metrics.sentences import Pair
from earmark.progress import Progress, no_progress
from earmark.tables import Table
from earmark.text import fluency
from earmark.text.embeddings import embed
from earmark.text.tokens import is_han, join_words, words

Vector = NDArray[np.float32]

# Chosen on half the clips of each data set in benchmarks/support.py.
BASELINE = 0.3  # Taken off a word's two cosines, since those of unrelated words are above 0.
MIN_WEIGHT = 0.05
MIN_DOUBT = 0.24  # A word is named if its weight × (1 − its match) is above this.

SYNONYM = 0.7  # Two references agree on a word if they have words with this cosine.

UNSUPPORTED, OMITTED = "unsupported", "omitted"  # The names of its notes.
COMMONEST = 10  # How many words the table lists for each system.

_LETTER = regex.compile(r"[\p{Alphabetic}\p{Nd}\p{Han}]")
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


class _Word(NamedTuple):
    text: str
    stems: set[str]  # For Chinese, characters.
    vector: Vector
    weight: float  # Its cosine with its own sentence, which is low for an incidental word.


@dataclass(frozen=True, slots=True)
class _Caption:
    text: str
    vector: Vector
    words: list[_Word]  # The content words.
    stems: set[str]


class Support(Measure):
    width = 2

    def __init__(self, context: Context) -> None:
        semantic = cast(Semantic, context.measure("semantic"))  # It has embedded every caption.
        self._model, self.details = context.options.model, semantic.details
        self._word_vectors: dict[str, Vector] = {}
        texts = {each.text for each in chain(context.hypotheses, *context.references)}
        self._captions = self._read(texts, semantic.vectors, context.progress)

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        return np.array([(_support(*each), _omissions(*each)) for each in self._captioned(pairs)])

    def notes(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> dict[str, list[Any]]:
        captioned = self._captioned(pairs)
        return {
            UNSUPPORTED: [_unsupported(*each) for each in captioned],
            OMITTED: [_omitted(*each) for each in captioned],
        }

    def _captioned(self, pairs: Sequence[Pair]) -> list[tuple[_Caption, list[_Caption]]]:
        # New captions are not kept, or a training loop would collect all that it ever made.
        texts = {each.text for own, others in pairs for each in (own, *others)}
        known = self._captions | self._read(texts - self._captions.keys(), {}, no_progress)
        return [(known[own.text], [known[each.text] for each in others]) for own, others in pairs]

    def _read(
        self, texts: set[str], embedded: Mapping[str, Vector], progress: Progress
    ) -> dict[str, _Caption]:
        """Finds the texts' content words, and embeds the texts, their sentences and the words."""
        # A word has little weight in a whole paragraph, so it is weighed in its sentence.
        sentences = {text: [*filter(None, _SENTENCE_END.split(text))] for text in texts}
        tokens = {text: words(text) for text in chain(texts, *sentences.values())}
        plain = {text: join_words(tokens[text]) for text in tokens if text not in embedded}
        vectors = {**embedded, **self._embed(plain, progress)}

        stems = {word: fluency.content([word]) for word in set(chain(*tokens.values()))}
        new = [word for word in stems if stems[word] and word not in self._word_vectors]
        self._word_vectors |= self._embed({word: word for word in new}, progress)

        def content_words(sentence: str) -> Iterator[_Word]:
            for word in filter(stems.get, tokens[sentence]):
                vector = self._word_vectors[word]
                weight = max(float(vector @ vectors[sentence]), MIN_WEIGHT)
                yield _Word(word, stems[word], vector, weight)

        captions = {}
        for text in texts:
            own = [word for sentence in sentences[text] for word in content_words(sentence)]
            every_stem = {stem for word in own for stem in word.stems}
            captions[text] = _Caption(text, vectors[text], own, every_stem)
        return captions

    def _embed(self, texts: Mapping[str, str], progress: Progress) -> dict[str, Vector]:
        """The embedding of each value, under its key."""
        return dict(zip(texts, embed(list(texts.values()), self._model, progress), strict=True))


def _support(caption: _Caption, references: Sequence[_Caption]) -> float:
    if not caption.words:
        return 0.0
    return float(np.average(_matches(caption.words, references), weights=_weights(caption.words)))


def _omissions(caption: _Caption, references: Sequence[_Caption]) -> float:
    if not (theirs := _words_of(references)):
        return 0.0
    weights = _weights(theirs) * _mentions(theirs, references)
    return float(np.average(1 - _matches(theirs, [caption]), weights=weights))


def _unsupported(caption: _Caption, references: Sequence[_Caption]) -> list[str]:
    named = dict.fromkeys(word.text for word in _doubted(caption.words, references))
    return [as_written(word, caption.text) for word in named]


def _omitted(caption: _Caption, references: Sequence[_Caption]) -> list[str]:
    """The doubted words of the references that most of them mention, one for each meaning."""
    if not (theirs := _words_of(references)):
        return []
    agreed = list(compress(theirs, _mentions(theirs, references) > len(references) / 2))
    named: list[_Word] = []
    for word in _doubted(agreed, [caption]):
        if not any(word.stems & e.stems or word.vector @ e.vector >= SYNONYM for e in named):
            named.append(word)
    return [word.text for word in named]


def _doubted(own: Sequence[_Word], others: Sequence[_Caption]) -> list[_Word]:
    """The words that matter in their sentence and that the others lack, most doubtful first."""
    doubts = _weights(own) * (1 - _matches(own, others))
    return [own[index] for index in np.argsort(-doubts, kind="stable") if doubts[index] > MIN_DOUBT]


def _matches(own: Sequence[_Word], others: Sequence[_Caption]) -> Floats:
    """How well the other captions bear out each word, from 0 to 1."""
    theirs = _words_of(others)
    if not own or not theirs:
        return np.zeros(len(own))
    vectors = _vectors(own)
    closest_word = (vectors @ _vectors(theirs).T).max(axis=1)
    whole_captions = (vectors @ _vectors(others).T).mean(axis=1)
    has_stem = [any(word.stems <= other.stems for other in others) for word in own]
    return np.where(has_stem, 1.0, (closest_word + whole_captions - BASELINE).clip(0, 1))


def _mentions(own: Sequence[_Word], references: Sequence[_Caption]) -> NDArray[np.int64]:
    """How many of the references have each word, or a synonym."""
    vectors = _vectors(own)
    by_reference = [
        (vectors @ _vectors(reference.words).T >= SYNONYM).any(axis=1)
        | np.array([word.stems <= reference.stems for word in own])
        for reference in references
        if reference.words
    ]
    return np.count_nonzero(by_reference, axis=0)


def _words_of(captions: Iterable[_Caption]) -> list[_Word]:
    return [word for caption in captions for word in caption.words]


def _vectors(embedded: Sequence[_Word] | Sequence[_Caption]) -> Vector:
    return np.array([each.vector for each in embedded])


def _weights(own: Sequence[_Word]) -> Floats:
    return np.array([word.weight for word in own])


class WordCount(TypedDict):
    word: str
    clips: int


class TextRun(NamedTuple):
    text: str
    is_marked: bool


def as_written(word: str, text: str) -> str:
    """One of `words(text)`, with the capitals and the spelling that it has in the text."""
    if is_han(word):
        return word
    return next((text[place] for each, place in _located(text) if each == word), word)


def marked(text: str, named: Iterable[str]) -> list[TextRun]:
    """The text in pieces, with each occurrence of a named word as a marked one."""
    wanted = {_folded(word) for word in named}
    pieces, end = [], 0
    for word, place in _located(text) if wanted else ():
        if word in wanted and place.start >= end:
            pieces += [TextRun(text[end : place.start], False), TextRun(text[place], True)]
            end = place.stop
    return [piece for piece in [*pieces, TextRun(text[end:], False)] if piece.text]


def commonest(notes: Mapping[str, Sequence[Sequence[str]]]) -> dict[str, list[WordCount]]:
    """For each of its notes that a system has, the words that are named for the most clips."""
    return {name: _most_named(notes[name]) for name in (UNSUPPORTED, OMITTED) if name in notes}


def words_table(
    systems: Mapping[str, Mapping[str, Sequence[WordCount]]], translate: Callable[[str], str]
) -> Table:
    """The table of each system's `commonest` words."""
    return Table(
        "inventions-and-omissions",
        translate(phrase("Commonest inventions and omissions")),
        [
            translate(phrase("System")),
            translate(phrase("Not in the references")),
            translate(phrase("Omitted")),
        ],
        [[name, _listed(own[UNSUPPORTED]), _listed(own[OMITTED])] for name, own in systems.items()],
        translate(
            phrase(
                "In brackets, the number of clips. Support knows the references, not the audio: a "
                "sound that no reference mentions may still be there. It favours saying little, "
                "so read it beside Omissions."
            )
        ),
    )


def _listed(counts: Sequence[WordCount]) -> str:
    return ", ".join(f"{each['word']} ({each['clips']})" for each in counts)


def _most_named(by_clip: Iterable[Sequence[str]]) -> list[WordCount]:
    """Words with the same stem count as one, under their commonest form."""
    forms: dict[frozenset[str], Counter[str]] = defaultdict(Counter)
    for named in by_clip:
        once = {frozenset(fluency.content([word])): word for word in map(_folded, named)}
        for stems, word in once.items():
            forms[stems][word] += 1
    counts = [
        WordCount(word=max(own, key=own.__getitem__), clips=own.total()) for own in forms.values()
    ]
    return sorted(counts, key=lambda each: (-each["clips"], each["word"]))[:COMMONEST]


def _located(text: str) -> Iterator[tuple[str, slice]]:
    """Each of `words(text)` and its place. Words keep every letter, so letters are counted off."""
    letters = (
        character
        for character in regex.finditer(r"\X", text)
        for _ in _LETTER.findall(_folded(character[0]))
    )
    for word in words(text):
        if own := list(islice(letters, len(_LETTER.findall(word)))):
            yield word, slice(own[0].start(), own[-1].end())


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")
