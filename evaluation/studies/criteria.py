"""What evaluators are asked: the presets, and the rules for criteria of one's own."""

from collections.abc import Sequence
from typing import NamedTuple

from django.utils.text import slugify
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from evaluation.models.studies import Criterion, Texts
from projects.languages import localized

MAX_CRITERIA = 5
MAX_SCORE = 10
MAX_TEXT = 300


class Preset(NamedTuple):
    title: str
    criteria: list[Criterion]


def both(english: str, chinese: str) -> Texts:
    return {"en": english, "zh": chinese}


def criterion(
    name: Texts, question: Texts, labels: Sequence[Texts] = (), lowest: int = 1
) -> Criterion:
    key = slugify(name.get("en", ""))
    return Criterion(key=key, name=name, question=question, lowest=lowest, labels=list(labels))


def scores_of(criterion: Criterion) -> range:
    return range(criterion["lowest"], criterion["lowest"] + len(criterion["labels"]))


def title_of(criterion: Criterion) -> str:
    return localized(criterion["name"]) or criterion["key"]


def completed(criteria: Sequence[Criterion], defaults: Sequence[Criterion]) -> list[Criterion]:
    """The criteria, each with a key. A single one without a question or labels gets the default."""
    if not criteria:
        return list(defaults)
    if len(criteria) == 1:
        given, default = criteria[0], defaults[0]
        question, labels = (
            given["question"] or default["question"],
            given["labels"] or default["labels"],
        )
        return [given | {"question": question, "labels": labels}]
    return [
        each | {"key": each["key"] or slugify(localized(each["name"]), True) or f"criterion-{n}"}
        for n, each in enumerate(criteria, start=1)
    ]


def check_question(criteria: Sequence[Criterion]) -> None:
    """For the kinds of study that have no scale."""
    if len(criteria) != 1 or criteria[0]["labels"] or not localized(criteria[0]["question"]):
        raise InputError("This kind of study asks one question, and has no scale.")


def check_scales(criteria: Sequence[Criterion]) -> None:
    if not 1 <= len(criteria) <= MAX_CRITERIA:
        raise InputError("A study has from 1 to %(most)s criteria.", most=MAX_CRITERIA)
    for each in criteria:
        labels, scores = each["labels"], scores_of(each)
        if len(scores) < 2 or scores[0] not in (0, 1) or scores[-1] > MAX_SCORE:
            raise InputError(
                "A scale has two or more scores, from 0 or 1 up to at most %(most)s.",
                most=MAX_SCORE,
            )
        if not all(map(localized, (each["question"], labels[0], labels[-1]))):
            raise InputError("The question and both ends of the scale need words in some language.")
    names = {localized(each["name"]) for each in criteria} - {""}
    keys = {each["key"] for each in criteria}
    if len(criteria) > 1 and min(len(names), len(keys)) < len(criteria):
        raise InputError("Each criterion needs a name of its own.")


def _ends(lowest: Texts, highest: Texts, scores: int) -> list[Texts]:
    return [lowest, *({} for _ in range(scores - 2)), highest]


_USEFULNESS = criterion(
    both("Usefulness", "有用程度"),
    both(
        "How useful is each caption as a description of the sound?",
        "每条描述对于了解这段声音有多大用处？",
    ),
    [
        both("Least useful", "最没用"),
        both("Less useful", "不太有用"),
        both("More useful", "比较有用"),
        both("Most useful", "最有用"),
    ],
)
_CORRECTNESS = criterion(
    both("Correctness", "正确性"),
    both("Is everything that it says true of the sound?", "它所说的内容都与声音相符吗？"),
    _ends(both("All wrong", "全都不对"), both("All true", "全都正确"), 5),
)
_COMPLETENESS = criterion(
    both("Completeness", "完整性"),
    both("Does it mention every sound that matters?", "它提到了所有重要的声音吗？"),
    _ends(both("None", "都没提到"), both("All", "都提到了"), 5),
)
_FLUENCY = criterion(
    both("Fluency", "流畅度"),
    both("Is it well written, whether or not it is true?", "不论对错，它的语句通顺吗？"),
    _ends(both("Unreadable", "读不通"), both("Flawless", "很通顺"), 5),
)
_RELEVANCE = criterion(
    both("Relevance", "相关性"),
    both("How well does each caption match the sound?", "每条描述与这段声音有多相符？"),
    _ends(both("Not at all", "毫不相符"), both("Perfectly", "完全相符"), 11),
    lowest=0,
)

SCALE_PRESETS = {
    "usefulness": Preset(gettext_noop("Usefulness, as in the paper"), [_USEFULNESS]),
    "quality": Preset(
        gettext_noop("Correctness, completeness and fluency"),
        [_CORRECTNESS, _COMPLETENESS, _FLUENCY],
    ),
    "relevance": Preset(gettext_noop("Relevance, from 0 to 10"), [_RELEVANCE]),
}
