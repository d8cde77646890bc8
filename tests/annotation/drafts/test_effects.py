import itertools
import random

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from scipy import stats

from annotation.drafts import (
    compare_conditions,
    decoys_by_rater,
    effects_chart,
    effects_of_drafts,
    effects_table,
    expected_vocabulary,
    verdict,
)
from annotation.rating.assigning import next_assignment
from earmark.statistics.significance import jackknife
from tests.annotation.drafts.drafting import draft_clips
from tests.annotation.rating.working import make_raters, rate, submit
from tests.factories import client_of
from tests.simulated_raters import copying, generated_clip, observations

NEARER, NO_SIGN = "Drafts bias captions towards", "Drafts show no sign"


def campaign(clips, share, seed=0, raters=3):
    draws = random.Random(seed)
    sentences = [generated_clip(draws) for _ in range(clips)]
    return list(observations(sentences, share, draws, raters))


@pytest.mark.slow
@pytest.mark.parametrize(("share", "finding"), [(0.5, NEARER), (0, NO_SIGN)])
def test_the_page_finds_the_bias_only_of_raters_who_copy(project, admin, share, finding):
    sentences = [generated_clip(random) for _ in range(15)]
    draft_clips(admin, len(sentences), [draft for draft, *_ in sentences])
    for number, rater in enumerate(make_raters(project, 3), 1):
        for own in sentences:
            assignment = next_assignment(actor=rater)
            submit(assignment, copying(own[number], assignment.shown_draft, share))
    page = client_of(admin).get("/p/ward/progress/")
    assert finding in page.text
    assert 'alt="Similarity to the draft"' in page.text
    assert page.context["drafts_table"].rows[0] == ["Annotations", 30, 15, None]


@pytest.mark.slow
@pytest.mark.parametrize("raters", [1, 3])
def test_the_finding_holds_over_many_campaigns(raters):
    def signs(share):
        campaigns = (campaign(60, share, seed, raters) for seed in range(40))
        return [compare_conditions(rows).similarity.sign for rows in campaigns]

    assert signs(0.5).count(1) >= 38
    assert signs(0).count(0) >= 35


def test_it_says_how_much_time_a_draft_saves():
    rows = [o._replace(seconds=30 - 12 * (o.condition == "drafted")) for o in campaign(20, 0)]
    said = verdict(compare_conditions(rows))
    assert said == "Drafts show no sign of biasing captions and save 12.0 s per clip."


def test_raters_who_accept_every_draft_edit_nothing_and_have_fewer_words():
    sentences = [["a dog barks", *generated_clip(random, 3)] for _ in range(30)]
    effects = compare_conditions(list(observations(sentences, 1, random)))
    assert (effects.unchanged_share.drafted.value, effects.unchanged_share.blind.value) == (1, 0)
    assert effects.edited_share.drafted.value == 0
    assert effects.vocabulary.drafted.value == pytest.approx(3)
    assert "captioner, shrink the vocabulary and " in verdict(effects)


def test_without_blind_slots_only_the_drafted_figures_are_given():
    effects = compare_conditions([o for o in campaign(20, 0.5) if o.condition == "drafted"])
    assert "10 clips must be captioned" in verdict(effects)
    assert effects_chart(effects) == ""
    for _, drafted, blind, difference in effects_table(effects).rows[1:]:
        assert (drafted is None, blind, difference) == (False, None, None)


def test_the_page_opens_after_one_annotation(admin, rater):
    draft_clips(admin, 1)
    assert "What drafts did" not in client_of(admin).get("/p/ward/progress/").text
    rate(rater)
    assert "10 clips must be captioned" in client_of(admin).get("/p/ward/progress/").text


def test_the_jackknife_of_a_mean_gives_the_t_interval():
    values = np.random.default_rng(0).exponential(size=12)
    estimate = jackknife(np.column_stack([values, np.ones(12)]), lambda sums: sums[0] / sums[1])
    assert estimate.interval == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_the_expected_vocabulary_is_the_mean_over_all_draws():
    sizes = [len(set(draw)) for draw in itertools.combinations("aaaaabbcd", 5)]
    assert expected_vocabulary(np.array([5.0, 2, 1, 0, 1]), 5) == pytest.approx(np.mean(sizes))


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's query plan")
def test_the_page_reads_no_assignment_of_a_project_without_drafts(project):
    with CaptureQueriesContext(connection) as queries:
        assert (effects_of_drafts(project), decoys_by_rater(project)) == (None, {})
    with connection.cursor() as cursor:
        plans = [cursor.execute(f"EXPLAIN QUERY PLAN {q['sql']}").fetchall() for q in queries]
    assert ["COVERING INDEX assignments_by_condition" in str(plan) for plan in plans] == [True] * 2
