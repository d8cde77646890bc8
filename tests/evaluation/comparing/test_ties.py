"""Two identical captions are a tie, which costs no one a vote."""

import pytest

from captioning.models import SystemCaption
from earmark.progress import no_progress
from evaluation.models import Sheet
from evaluation.studies.analysing import update_analysis
from evaluation.studies.progress import is_complete, tally, workload
from evaluation.studies.records import Submissions
from evaluation.studies.report import study_section
from evaluation.studies.sheets import next_sheet
from tests.evaluation.comparing.inputs import first_wins
from tests.evaluation.studies.judging import make_evaluators, make_study, make_systems, work_through


def study_with_ties(admin, clips, ties, **settings):
    systems = make_systems(admin, clips, names=("a", "b"))
    for system, text in zip(systems, ("A dog barks.", "a dog barks"), strict=True):
        system.captions.update(text=f"the words of {system}")
        same = system.captions.order_by("clip")[:ties]
        SystemCaption.objects.filter(pk__in=list(same.values_list("pk", flat=True))).update(
            text=text
        )
    return make_study(admin, systems, kind="pairs", references_shown=0, **settings)


@pytest.mark.slow
def test_they_count_as_the_ties_that_a_listener_would_have_given(admin):
    study = study_with_ties(admin, 8, 4, evaluators_per_clip=2, check_repeats=True)
    for listener in make_evaluators(admin.project, 2):
        shown = work_through(listener, first_wins)
        assert [sheet.kind for sheet in shown] == ["ordinary"] * 4 + ["repeat"]
        assert workload(listener)["done"] == 5
    assert is_complete(study)

    update_analysis(study, no_progress, with_metrics=False)
    (pair,) = study.analysis["all"]["comparisons"]
    assert (pair["votes"], pair["equal"], pair["win_rate"]) == (16, 8, 0.75)
    assert [each["marks"] for each in study.analysis["evaluators"].values()] == [[], []]
    assert "8 sheets had two identical captions" in study_section(study)["methods"]
    rows = list(Submissions(study).rows())
    assert all(row["automatic"] == (row["choice"] == "equal") for row in rows)


def test_someone_who_only_looks_adds_no_ties(admin, evaluator):
    study = study_with_ties(admin, 6, 5)
    first = next_sheet(actor=evaluator)
    assert next_sheet(actor=evaluator, after=first.pk) is None
    assert (Sheet.objects.count(), tally(study).done) == (1, 0)
    assert sum(study.clips.values_list("open_slots", flat=True)) == 6 * 3 - 1


def test_a_study_ends_even_if_only_ties_are_left(admin, evaluator):
    study = study_with_ties(admin, 2, 2, evaluators_per_clip=1)
    assert next_sheet(actor=evaluator) is None
    assert is_complete(study)
