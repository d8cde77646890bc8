"""Practice sheets for a study of any kind. All text here is generated."""

from evaluation.practice.actions import add_practice_sheet, set_expected_answer
from tests.factories import make_clip

CAPTIONS = ["A tone hums.", "A large dog barks."]
NO_ERRORS = {"marked": [], "missing": []}
# By kind: the admin's answer, and one that is far from it.
RIGHT = {
    "scale": {"1": 4, "2": 1},
    "pairs": {"1": "better", "2": "worse"},
    "errors": {"1": NO_ERRORS, "2": {"marked": [1, 2], "missing": ["tone"]}},
}
WRONG = {
    "scale": {"1": 1, "2": 4},
    "pairs": {"1": "worse", "2": "better"},
    "errors": {"1": NO_ERRORS, "2": NO_ERRORS},
}
EXPLANATION = {"en": "There is no <b>dog</b>.", "zh": "没有狗。"}


def make_practice(admin, study, clip=None):
    clip = clip or make_clip(study.project)
    sheet = add_practice_sheet(
        actor=admin, study=study, clip=clip, captions=CAPTIONS, explanation=EXPLANATION
    )
    set_expected_answer(actor=admin, sheet=sheet, scores=RIGHT[study.kind])
    return sheet
