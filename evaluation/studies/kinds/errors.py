"""Errors: the evaluator marks the wrong words of every caption, and names the sounds it misses.

A caption's value is `{"marked": [positions of words, from 0], "missing": [sounds]}`.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from earmark.files.rating_records import Marking, is_references
from earmark.statistics.results.errors import ErrorsResult
from earmark.statistics.results.figures import Wording
from evaluation.models import Item, Study
from evaluation.studies.kinds.base import (
    AnsweredSheet,
    Figure,
    Preset,
    StudyKind,
    both,
    criterion,
    intervals_figure,
)
from evaluation.studies.shown_text import shown_text, split_into_words
from projects.languages import localized

MAX_MISSING, MAX_SOUND_LENGTH = 20, 300
EXAMPLES_PER_SYSTEM = 10

QUESTION = both(
    "Which words are wrong or not in the sound, and which sounds are missing?",
    "哪些词有误或在声音中并不存在？漏掉了哪些声音？",
)


class Errors(StudyKind):
    name = "errors"
    title = gettext_noop("Errors")
    summary = gettext_noop("Mark the words that are wrong, and name the sounds that are missing.")
    invitation = gettext_noop(
        "You will hear up to %(count)s clips, and mark what their descriptions get wrong or omit."
    )
    presets = {"errors": Preset(title, [criterion({}, QUESTION)])}
    lists_sounds = True
    columns = (
        "clip", "system", "caption", "evaluator", "item", "words", "hallucinations", "omissions",
        "marked_words", "marked_text", "missing_sounds", "position", "seconds", "evaluator_marks",
        "generated", "stopping", "source",
    )  # fmt: skip
    difference_label = gettext_noop("Difference, in errors per caption")
    assumed_difference = 0.3
    assumed_seconds = 45

    def content(
        self, study: Study, texts: Mapping[str, str], sounds: Sequence[str] = ()
    ) -> dict[str, Any]:
        captions = [
            {"id": key, "text": text, "words": split_into_words(text)}
            for key, text in texts.items()
        ]
        return {"captions": captions, "sounds": list(sounds)}

    def clean(
        self, study: Study, texts: Mapping[str, str], scores: Mapping[str, Any]
    ) -> dict[str, Any]:
        values = scores.values()
        if scores.keys() != texts.keys() or not all(map(_is_marking, values)):
            raise InputError("Give every caption a list “marked” and a list “missing”.")
        return {
            key: {
                "marked": _clean_marks(value["marked"], len(split_into_words(texts[key]))),
                "missing": _clean_sounds(value["missing"]),
            }
            for key, value in scores.items()
        }

    def describe(self, study: Study, text: str, value: Any) -> str:
        words = enumerate(split_into_words(text))
        runs = groupby(words, key=lambda each: each[0] in value["marked"])
        wrong = [
            "".join(word for _place, word in run).strip() for is_marked, run in runs if is_marked
        ]
        parts = {_("Wrong: %(list)s"): wrong, _("Missing: %(list)s"): value["missing"]}
        lines = [line % {"list": ", ".join(items)} for line, items in parts.items() if items]
        return "\n".join(lines) or _("No errors")

    def passes_decoy(self, study: Study, decoy: Any, others: Sequence[Any]) -> bool:
        """Whether any of its words was marked."""
        return bool(decoy["marked"])

    def agrees(self, study: Study, first: Mapping[Any, Any], again: Mapping[Any, Any]) -> bool:
        """Whether, two times in three, a caption has or lacks each type of error in both."""
        same = [
            bool(first[key][part]) == bool(value[part])
            for key, value in again.items()
            for part in ("marked", "missing")
        ]
        return 3 * sum(same) >= 2 * len(same)

    def records(self, study: Study, answer: AnsweredSheet) -> Iterator[Marking]:
        for item, value, _position in answer.by_item:
            yield Marking(
                answer.clip, item.system, str(item.pk), answer.evaluator,
                words=len(_words(study, item)),
                hallucinations=_hallucinations(study, item, value),
                omissions=len(value["missing"]),
                marked=tuple(value["marked"]),
                source=answer.source,
            )  # fmt: skip

    def unanswered(self, study: Study, clip: str, items: Sequence[Item]) -> Iterator[Marking]:
        return (Marking(clip, item.system, str(item.pk), "", 0, None, None) for item in items)

    def rows(self, study: Study, answer: AnsweredSheet) -> Iterator[dict[str, Any]]:
        for rated, marking in zip(answer.by_item, self.records(study, answer), strict=True):
            words, marked = _words(study, rated.item), rated.value["marked"]
            yield rated.columns | {
                "words": marking.words,
                "hallucinations": marking.hallucinations,
                "omissions": marking.omissions,
                "marked_words": " ".join(str(position + 1) for position in sorted(marked)),
                "marked_text": " ".join(words[position].strip() for position in marked),
                "missing_sounds": "; ".join(rated.value["missing"]),
            }

    def design(self, study: Study) -> str:
        return _(
            "Asked “%(question)s”, listeners marked words in every caption and listed the sounds "
            "that it missed. Each run of marked words counted as one hallucination, and each "
            "listed sound as one omission."
        ) % {"question": localized(study.question)}

    def figures(self, study: Study, result: ErrorsResult, wording: Wording) -> list[Figure]:
        errors, figures = result.labelled(wording).criteria, []
        for each in result.criteria:
            rows = [(wording.label(name), *each.means[name]) for name in each.order]
            label = _("%(errors)s per caption") % {"errors": errors[each.criterion]}
            figures.append(intervals_figure(rows, label, (0, None)))
        return figures

    def examples(self, study: Study, answers: Iterator[AnsweredSheet]) -> list[dict[str, Any]]:
        """Each system's captions with the most errors, and how many evaluators found each."""
        values = defaultdict(list)
        for answer in answers:
            for rated in answer.captions:
                values[rated.item].append(rated.value)
        errors = {
            item: fmean(_hallucinations(study, item, each) + len(each["missing"]) for each in own)
            for item, own in values.items()
        }
        worst: dict[str, list[Item]] = defaultdict(list)
        for item in sorted(filter(errors.get, errors), key=lambda item: (-errors[item], item.pk)):
            worst[item.system].append(item)
        return [
            _example(study, item, values[item])
            for system in sorted(worst, key=lambda name: (is_references(name), name))
            for item in worst[system][:EXAMPLES_PER_SYSTEM]
        ]


def count_runs(marked: Collection[int]) -> int:
    """The number of hallucinations among marked positions: adjacent words count as one."""
    positions = set(marked)
    return sum(position - 1 not in positions for position in positions)


def _hallucinations(study: Study, item: Item, value: Mapping[str, Any]) -> int:
    """In a timed study a line is an event, and a run of marked words ends with it."""
    words = _words(study, item) if study.is_timed else []
    ends = [place for place, word in enumerate(words) if "\n" in word]
    return count_runs([place + bisect_left(ends, place) for place in value["marked"]])


def _words(study: Study, item: Item) -> list[str]:
    return split_into_words(shown_text(study, item.text))


def _example(study: Study, item: Item, values: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    marks = Counter(position for value in values for position in value["marked"])
    words = _words(study, item)
    return {
        "item": item.pk,
        "evaluators": len(values),
        "words": [[word, marks[position]] for position, word in enumerate(words)],
        "missing": Counter(sound for value in values for sound in value["missing"]).most_common(),
    }


def _is_marking(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(value.get(part), list) for part in ("marked", "missing")
    )


def _clean_marks(positions: list[Any], words: int) -> list[int]:
    if not all(type(each) is int and 0 <= each < words for each in positions):
        raise InputError(
            "A mark is a word's position, from 0. This caption's words: %(count)s.", count=words
        )
    return sorted(set(positions))


def _clean_sounds(sounds: list[Any]) -> list[str]:
    """Without blanks, and without a sound that was both ticked and typed."""
    if len(sounds) > MAX_MISSING or not all(map(_is_short_text, sounds)):
        raise InputError(
            "A caption can miss up to %(most)s sounds, each named in up to %(length)s characters.",
            most=MAX_MISSING,
            length=MAX_SOUND_LENGTH,
        )
    names: dict[str, str] = {}
    for name in filter(None, (" ".join(sound.split()) for sound in sounds)):
        names.setdefault(name.casefold(), name)
    return list(names.values())


def _is_short_text(value: Any) -> bool:
    # PostgreSQL stores neither a null character nor half of a surrogate pair.
    return (
        isinstance(value, str)
        and len(value) <= MAX_SOUND_LENGTH
        and not any(each == "\0" or "\ud800" <= each <= "\udfff" for each in value)
    )
