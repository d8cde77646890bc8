"""The question that evaluators are asked and the labels of its scores, each by language."""

from collections.abc import Mapping, Sequence

from ml.errors import InputError

Texts = Mapping[str, str]

FEWEST_SCORES, MOST_SCORES = 2, 9  # Each has a digit key.
MAX_TEXT = 300

QUESTION = {
    "en": "How useful is each caption as a description of the sound?",
    "zh": "每条描述对于了解这段声音有多大用处？",
}
_LABELS = [
    {"en": "Least useful", "zh": "最没用"},
    {"en": "Less useful", "zh": "不太有用"},
    {"en": "More useful", "zh": "比较有用"},
    {"en": "Most useful", "zh": "最有用"},
]


def default_scale(scores: int = 4) -> list[Texts]:
    """The paper's four labels or, for another number of scores, only its two ends."""
    if scores == len(_LABELS):
        return list(_LABELS)
    return [_LABELS[0], *[{}] * (scores - 2), _LABELS[-1]]


def check_wording(question: Texts, scale: Sequence[Texts]) -> None:
    if not FEWEST_SCORES <= len(scale) <= MOST_SCORES:
        raise InputError(
            "A scale has from %(fewest)s to %(most)s scores.",
            fewest=FEWEST_SCORES,
            most=MOST_SCORES,
        )
    if not all(any(texts.values()) for texts in (question, scale[0], scale[-1])):
        raise InputError("The question and both ends of the scale need words in some language.")
