"""A caption as evaluators see it, without the marks that would tell who wrote it."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from statistics import fmean

import regex
from django.utils.translation import gettext as _

from annotation.events import Events
from earmark.text.tokens import UNSPACED_SCRIPTS, is_han, join_words, words
from evaluation.models import Item, Sheet, Study
from evaluation.studies.shown_events import on_grid, with_lines

# Not inside a word or a number: "it's", "high-pitched", "2.5".
_PUNCTUATION = regex.compile(r"(?!(?<=\p{Ll})['’-]\p{Ll}|(?<=\d)\.\d)\p{P}")
_SENTENCE_END = regex.compile(r"(?!(?<=\d)\.\d)[\p{Sentence_Terminal};；…\n]")
# Chinese has no spaces to keep apart what its commas join, and those are often whole sentences.
_CLAUSE_END = regex.compile(r"[，、：]|(?<=\p{Han})[,:]")
_LETTER = rf"[\w--[_\p{{Han}}{UNSPACED_SCRIPTS}]]"
_WORD = regex.compile(
    rf"\p{{Han}}+|(?=[{UNSPACED_SCRIPTS}])\X|{_LETTER}+(?:(?:['’-]|(?<=\d)\.(?=\d)){_LETTER}+)*",
    regex.V1,
)
_UNSPACED = rf"[\p{{Han}}{UNSPACED_SCRIPTS}]"

# What can remain of a caption's punctuation in plain text, and how to find it there.
MARKS = {
    "symbols": regex.compile(r"[-\p{S}]"),  # Hyphens within words, and signs such as + and ~.
    "lines": regex.compile(r"\n"),  # Between sentences.
    "spaces": regex.compile(rf"(?<={_UNSPACED}) | (?={_UNSPACED})"),  # Between Chinese clauses.
}
# A mark is shared if the source that uses it least uses it this often, relative to the most.
SHARED_FROM = 0.8


def shown_texts(sheet: Sheet) -> dict[str, str]:
    """The sheet's captions by their opaque ids, from the top."""
    items = Item.objects.in_bulk([item for _key, item in sheet.order])
    return {key: shown_text(sheet.study, items[item].text) for key, item in sheet.order}


def shown_timelines(sheet: Sheet) -> dict[str, Events]:
    """The events of a timed study's sheet, by the captions' ids; nothing for any other study.

    A decoy is stretched to the clip that it is shown with, or its length would give it away.
    """
    study, duration = sheet.study, sheet.study_clip.clip.duration
    if study.time_step is None or not duration:
        return {}
    items = Item.objects.filter(pk__in=[item for _key, item in sheet.order])
    rows = items.values_list("pk", "text", "events", "study_clip__clip__duration")
    timelines = {
        pk: on_grid(
            with_lines(events, shown_text(study, text)),
            study.time_step,
            duration,
            stretch=duration / (own_duration or duration),
        )
        for pk, text, events, own_duration in rows
    }
    return {key: timelines[item] for key, item in sheet.order}


def shown_text(study: Study, text: str) -> str:
    if not study.plain_text:
        return text
    marks = MARKS if study.shared_marks is None else study.shared_marks
    if study.is_timed:  # Each line is an event, and stays one line.
        return "\n".join(plain(line, {*marks} - {"lines"}) for line in text.split("\n"))
    return plain(text, marks)


def look_identical(study: Study, a: Item, b: Item) -> bool:
    """Whether an evaluator would see no difference between two captions."""
    spans_a, spans_b = ([event["spans"] for event in item.events] for item in (a, b))
    return spans_a == spans_b and shown_text(study, a.text) == shown_text(study, b.text)


def shared_marks(sources: Iterable[Sequence[str]]) -> list[str]:
    """The marks that all sources, each a list of captions, use about equally often."""
    sources, shared = list(sources), []
    for mark, pattern in MARKS.items():
        shared.append(mark)
        rates = [
            fmean(len(pattern.findall(plain(text, shared))) for text in texts) for texts in sources
        ]
        if not min(rates) >= SHARED_FROM * max(rates) > 0:
            shared.pop()
    return shared


def blinding_methods(study: Study) -> Iterator[str]:
    """What the methods paragraph says about the captions' look."""
    if study.is_timed:
        yield _(
            "Each caption's events were shown on a timeline, in order of onset and without any "
            "caption of the whole clip. Equal sentences were joined, and all times were rounded to "
            "%(step)g s, so that their precision did not reveal a source."
        ) % {"step": study.time_step}
    if not study.plain_text:
        yield _("Captions were shown as they were written.")
        return
    yield _("Capitals and punctuation were hidden.")
    if study.shared_marks is None:
        yield _(
            "Breaks between sentences, and between Chinese clauses, were shown even where only "
            "some sources wrote them, which may have revealed a caption's origin."
        )
    elif {"lines", "spaces"} & {*study.shared_marks}:
        yield _("Only those breaks were shown that all sources used about equally often.")


def plain(text: str, marks: Collection[str]) -> str:
    """The text without capitals, and with nothing of its punctuation but the given `MARKS`."""
    lines = []
    for sentence in _SENTENCE_END.split(text.lower()):
        clauses = (_plain_words(each, marks) for each in _CLAUSE_END.split(sentence))
        lines.append(" ".join(map(join_words, filter(None, clauses))))
    text = ("\n" if "lines" in marks else " ").join(filter(None, lines))
    return text if "spaces" in marks else MARKS["spaces"].sub("", text)


def _plain_words(clause: str, marks: Collection[str]) -> list[str]:
    if "symbols" not in marks:  # Full-width letters and curly apostrophes go with them.
        clause = MARKS["symbols"].sub(" ", unicodedata.normalize("NFKC", clause))
        clause = clause.lower().replace("’", "'")
    return _PUNCTUATION.sub(" ", clause).split()


@lru_cache(maxsize=1000)  # An analysis reads a clip's sheets one after another.
def split_into_words(text: str) -> list[str]:
    """The words that can be marked, each with the spaces and punctuation that follow it."""
    starts = []
    for match in _WORD.finditer(text):
        start = match.start()
        for word in words(match[0]) if is_han(match[0]) else [match[0]]:
            starts.append(start)
            start += len(word)
    cuts = [0, *starts[1:], len(text)]
    return [text[cuts[n] : cuts[n + 1]] for n in range(len(starts))]
