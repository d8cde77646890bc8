"""A study's own link: whom it admits, and to what."""

import pytest
from django.test import Client
from django.urls import reverse

from annotation.models import Example
from evaluation.models import Sheet
from evaluation.recruiting.methods import recruitment_methods
from projects.models import Role, User
from tests.evaluation.studies.judging import make_study, make_systems, work_through
from tests.factories import api_of, client_of, make_clip


@pytest.fixture
def studies(admin):
    systems = make_systems(admin, 24)
    return [make_study(admin, systems, clips=clips, kind="pairs") for clips in (2, 20)]


@pytest.fixture
def route(admin, studies):
    return reverse("api:study-link", args=[admin.project.slug, studies[1].pk])


@pytest.fixture
def link(admin, route):
    return api_of(admin).post(route).json()["link"]


def enter(link, name, client=None):
    client = client or Client()
    assert client.post(link, {"name": name}).status_code == 302
    return client


def test_it_opens_no_other_study_clip_or_page(project, studies, link):
    example = Example.objects.create(clip=make_clip(project), text={"en": "Hum"})
    assert "choose the better of two" in Client().get(link).text
    listener, api = enter(link, "Mei"), "/api/v1/projects/ward"
    sheet = listener.post(f"{api}/sheets/").json()
    assert Sheet.objects.get(pk=sheet["id"]).study == studies[1]
    heard = [
        c.pk
        for c in project.clips.all()
        if listener.get(f"{api}/clips/{c.pk}/audio/").status_code == 200
    ]
    assert heard == [sheet["clip"]["id"]]
    assert example.text["en"] not in listener.get("/p/ward/judge/").text

    other = studies[0].pk
    pages = ["studies/", f"studies/{other}/", f"studies/{other + 1}/progress/", "rate/", "compare/"]
    paths = [
        *(f"/p/ward/{page}" for page in pages),
        f"{api}/clips/",
        f"{api}/studies/",
        "/compare/",
    ]
    assert {listener.get(path).status_code for path in paths} == {403}
    assert listener.get(reverse("practice:practise", args=["ward", other])).status_code == 404


def test_a_name_takes_no_ones_account_and_a_listener_can_come_back(admin, link):
    browser = enter(link, admin.user.name)
    listener = admin.project.members.latest("pk")
    assert (listener.roles, listener.user.name) == ([Role.EVALUATOR], f"{admin.user.name} #1")
    assert f'value="{admin.user.name}"' in browser.get(link).text
    enter(link, admin.user.name.upper(), browser)
    assert (User.objects.count(), listener.participations.count()) == (2, 1)
    enter(link, "Someone else at this computer", browser)
    assert User.objects.count() == 3
    assert Client().post(link, {"name": " "}).status_code == 200


def test_a_listener_gets_a_share_and_may_ask_for_another(admin, studies, link):
    browser = enter(link, "Mei")
    listener = admin.project.members.latest("pk")
    assert len(work_through(listener)) == 10  # 60 sheets among six listeners.
    ending = browser.get("/api/v1/projects/ward/sheets/completion/").json()
    assert ("your share" in ending["closing"], ending["completion_code"]) == (True, "")
    assert "Mei #1 · 10" in client_of(admin).get(studies[1].get_absolute_url()).text
    enter(link, "Mei", browser)
    assert len(work_through(listener)) == 10
    assert "shared link" in next(recruitment_methods(studies[1]))


def test_it_can_be_closed_and_replaced(admin, route, link):
    early, api = enter(link, "Mei"), api_of(admin)
    api.delete(route)
    assert api.get(route).json() == {"link": None}
    assert "has been closed" in Client().post(link, {"name": "Late"}).text
    assert early.post("/api/v1/projects/ward/sheets/").status_code == 200

    new = api.post(route, {"replace": True}).json()["link"]
    assert Client().post(link, {"name": "Late"}).status_code == 404
    enter(new, "Late")
    assert api.get("/api/v1/projects/ward/crowd-links/").json()["results"] == []
