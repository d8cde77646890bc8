import pytest

from annotation.rating.checks import pick_decoy
from evaluation.models import Sheet, Study
from evaluation.studies.kinds import KINDS
from evaluation.studies.records import Submissions
from tests.evaluation.studies.judging import (
    careful,
    items_of,
    make_evaluators,
    make_study,
    make_systems,
    work_through,
)

CHECKS = {"check_decoys": True, "check_repeats": True}


def changes_their_mind(sheet, item):
    score = careful(sheet, item)
    return (score + 1) % 4 + 1 if sheet.kind == Sheet.Purpose.REPEAT else score


def test_checks_come_about_once_in_ten_sheets_and_never_count(admin, evaluator):
    study = make_study(admin, make_systems(admin, clips=28), **CHECKS)
    sheets = work_through(evaluator)
    rows = list(Submissions(study).rows())
    assert sum(sheet.has_decoy for sheet in sheets) in (3, 4)
    assert sum(sheet.kind == Sheet.Purpose.REPEAT for sheet in sheets) == 3
    assert len(rows) == len({row["item"] for row in rows}) == 28 * 4


@pytest.mark.parametrize("design", [{}, {"references_shown": 0}, {"kind": "errors"}])
def test_a_decoy_takes_the_place_of_a_caption(admin, evaluator, systems, design):
    study = make_study(admin, systems, check_decoys=True, **design)
    sheets = work_through(evaluator)
    assert any(sheet.has_decoy for sheet in sheets)
    assert len({len(sheet.order) for sheet in sheets}) == 1
    assert Submissions(study).checks[evaluator.pseudonym].marks == []


@pytest.mark.parametrize(
    ("candidates", "own", "decoy"),
    [
        (
            ["A dog is barking.", "A bell rings for a dog.", "Rain falls."],
            "A dog barks.",
            "Rain falls.",
        ),
        (["A dog is barking.", "", "There is a sound."], "A dog barks.", None),
        (["有狗在叫。", "下雨了。"], "狗叫声。", "下雨了。"),
    ],
)
def test_a_decoy_says_something_that_does_not_fit_the_clip(candidates, own, decoy):
    assert pick_decoy(candidates, [own]) == decoy


def test_those_who_fail_or_rush_are_marked(admin, systems):
    study = make_study(admin, systems, evaluators_per_clip=4, **CHECKS)
    good, fooled, fickle, hasty = make_evaluators(admin.project, 4)
    work_through(good)
    work_through(fooled, lambda sheet, item: 4)
    work_through(fickle, changes_their_mind)
    work_through(hasty, seconds=1)
    checks = Submissions(study).checks
    marks = [checks[each.pseudonym].marks for each in (good, fooled, fickle, hasty)]
    assert marks == [[], ["decoy"], ["repeat"], ["rushed"]]


def test_with_each_score_once_a_decoy_has_a_sheet_of_its_own(admin, evaluator, systems):
    study = make_study(admin, systems, each_score_once=True, check_decoys=True)

    def rank(sheet, item):
        items = sorted(items_of(sheet).values(), key=lambda each: careful(sheet, each))
        return 1 + items.index(item)

    (with_decoy,) = [sheet for sheet in work_through(evaluator, rank) if sheet.has_decoy]
    assert (len(with_decoy.order), with_decoy.slot) == (4, None)
    assert len(list(Submissions(study).rows())) == 6 * 4


@pytest.mark.parametrize(
    ("decoy", "others", "passes"),
    [(1, [1, 3], True), (2, [4], True), (3, [4], False), (1, [1], False), (2, [], True)],
)
def test_the_rule_for_a_decoy(decoy, others, passes):
    assert KINDS["scale"].passes_decoy(Study(scale=[{}] * 4), decoy, others) == passes


def test_the_rule_for_a_repeat():
    study = Study(scale=[{}] * 4)
    assert KINDS["scale"].agrees(study, {1: 1, 2: 4}, {1: 2, 2: 3})
    assert not KINDS["scale"].agrees(study, {1: 1, 2: 4}, {1: 3, 2: 3})
