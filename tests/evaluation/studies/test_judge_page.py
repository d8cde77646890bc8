import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from evaluation.models import Rating, Sheet
from evaluation.studies.lifecycle import close_study
from projects.models import Clip
from tests.accessibility import serious_faults
from tests.evaluation.studies.judging import make_study
from tests.factories import client_of

pytestmark = [pytest.mark.browser, pytest.mark.slow]

JUDGE = "/p/ward/judge/"


def arrive(page):
    """Opens the page, and waits until the sheet after the first has been asked for."""
    with page.expect_response(lambda response: "after" in (response.request.post_data or "")):
        page.goto(JUDGE)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def shown_scores(page):
    return page.locator("#captions :checked").evaluate_all("all => all.map(r => +r.value)")


def stored_scores(sheet):
    by_item = {rating.item_id: rating.value for rating in sheet.ratings.all()}
    return [by_item[item] for _, item in sheet.order]


def test_the_whole_job_from_the_keyboard(admin, evaluator, systems, page_of):
    make_study(admin, systems, clips=4)
    page = page_of(evaluator)
    arrive(page)
    first, second = Sheet.objects.order_by("id")
    assert not re.search(r"\bgru\b", page.content())
    assert serious_faults(page) == []

    press(page, "1", "2", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("every caption")
    press(page, "3", "4", "Backspace", "1")
    page.dispatch_event("body", "keydown", {"key": "Enter", "isComposing": True})
    assert not Rating.objects.exists()
    press(page, "Enter")
    expect(page.locator("#summary")).to_contain_text("1 done, up to 3 to go")
    assert stored_scores(first) == [1, 2, 3, 1]

    press(page, "4", "Alt+z")
    expect(page.locator("#correcting")).to_be_visible()
    press(page, "Backspace", "2", "Enter")
    expect(page.locator("#correcting")).to_be_hidden()
    assert (stored_scores(first), shown_scores(page)) == ([1, 2, 3, 2], [4])

    press(page, "Alt+n")
    expect(page.locator("#summary")).to_contain_text("up to 2 to go")
    press(page, "F1")
    assert serious_faults(page) == []
    press(page, "Escape", "Alt+x", "ArrowDown", "ArrowDown", "Enter")
    expect(page.locator("#summary")).to_contain_text("up to 1 to go")
    press(page, "2", "2", "2", "2", "Enter")
    expect(page.get_by_role("heading", name="That is all for now")).to_be_focused()
    second.refresh_from_db()
    assert (second.state, Clip.objects.filter(state="private").count()) == ("skipped", 1)


def test_scores_outlive_a_reload_a_lost_connection_and_an_expired_session(
    admin, evaluator, systems, page_of, live_server
):
    study = make_study(admin, systems, clips=2)
    page = page_of(evaluator)
    arrive(page)
    press(page, "1", "2")
    arrive(page)
    assert shown_scores(page) == [1, 2]

    page.context.set_offline(True)
    press(page, "3", "4", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    Session.objects.all().delete()
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_contain_text("signed out")

    session = client_of(evaluator).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    arrive(page)
    assert shown_scores(page) == [1, 2, 3, 4]
    press(page, "Enter")
    expect(page.locator("#summary")).to_contain_text("1 done")
    assert Rating.objects.count() == 4

    # A submitted sheet that the server no longer offers is still sent.
    page.route("**/ratings/", lambda route: route.abort(), times=1)
    press(page, "2", "2", "2", "2", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    close_study(actor=admin, study=study)
    page.reload()
    expect(page.locator("#closing")).to_be_visible()
    assert Rating.objects.count() == 8


def test_on_a_phone_in_chinese_with_each_score_once(admin, evaluator, systems, page_of):
    make_study(admin, systems, clips=1, each_score_once=True)
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    page = page_of(evaluator, locale="zh-CN", color_scheme="dark", **phone)
    arrive(page)
    captions = page.locator("fieldset.caption")
    for place, score in [(0, "4"), (1, "4"), (0, "1"), (2, "2"), (3, "3")]:
        captions.nth(place).get_by_role("radio", name=score).tap()
        assert shown_scores(page).count(int(score)) == 1
    expect(captions.nth(1).get_by_role("radio", name="4 最有用")).to_be_checked()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert serious_faults(page) == []
    page.locator("#submit").tap()
    expect(page.locator("#closing")).to_be_visible()
    assert stored_scores(Sheet.objects.get()) == [1, 4, 2, 3]


def test_consent_comes_first(admin, evaluator, systems):
    make_study(admin, systems)
    admin.project.rules.consent = {"en": "Your scores will be published."}
    admin.project.rules.save()
    client = client_of(evaluator)
    assert client.post("/api/v1/projects/ward/sheets/").status_code == 403
    assert client.post(client.get(JUDGE).url, {"agree": ""}).url == JUDGE
    assert client.post("/api/v1/projects/ward/sheets/").status_code == 200
