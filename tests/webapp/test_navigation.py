import re

import pytest
from django.test import Client
from django.urls import reverse

from earmark.progress import no_progress
from evaluation.studies.analysing import update_analysis
from evaluation.studies.sheets import next_sheet
from projects.people.members import create_user
from tests.evaluation.studies.judging import make_study, make_systems, submit
from tests.factories import client_of, make_clip
from webapp.navigation import SECTIONS


def steps(client, query=""):
    """The titles of the overview's steps, and those of the next ones."""
    shown = client.get(f"/p/ward/{query}").context["steps"]
    return [str(step.title) for step, *_ in shown], [str(s.title) for s, _, due in shown if due]


def test_the_front_page_offers_two_ways_and_the_papers_loop(db):
    client = Client()
    client.force_login(create_user("owner", is_site_admin=True))
    page = client.get("/").text
    assert "Compare systems" in page and "Build a dataset" in page and "Train a model" not in page
    (loop,) = re.findall(r'href="([^"]+way=paper)"', page)
    project = {"name": "ward", "language": "en", "raters_per_clip": 3}
    assert "Train a model" in client.post(loop, project, follow=True).text


def test_a_way_shows_its_own_steps_and_the_next_one(project, admin):
    client = client_of(admin)
    titles, due = steps(client)
    assert due == ["Add recordings"] and "Ask listeners" not in titles
    make_clip(project)
    assert steps(client, "?way=unknown")[1] == ["Collect captions"]
    make_systems(admin, 2)
    titles, due = steps(client)
    assert due == ["Ask listeners"] and "Collect captions" not in titles


@pytest.mark.slow
def test_a_provisional_verdict_does_not_finish_the_step_of_listening(admin, evaluator):
    study = make_study(admin, make_systems(admin, 2), evaluators_per_clip=1)
    for due in ("Ask listeners", "Write a report"):
        submit(next_sheet(actor=evaluator))
        update_analysis(study, no_progress, with_metrics=False)
        assert steps(client_of(admin))[1] == [due]


def test_the_chosen_way_is_remembered(admin):
    client = client_of(admin)
    assert steps(client, "?way=paper") == steps(client)
    assert "Train a model" in steps(client)[0]


@pytest.mark.slow
def test_sixteen_tabs_lead_to_every_page_and_each_page_is_under_its_tab(project, admin):
    make_clip(project, captions=["a door slams"])
    client, tabs = client_of(admin), [tab for _, own in SECTIONS for tab in own]
    assert len(tabs) <= 16
    for tab in tabs:
        page = client.get(reverse(tab.route, args=["ward"]))
        assert re.search(f"<h1>{tab.label}</h1>", page.text), tab.route
        for route in tab.also:
            url = reverse(route, args=["ward"])
            assert f'href="{url}' in page.text, route
            assert client.get(url).context["sections"] == page.context["sections"]
