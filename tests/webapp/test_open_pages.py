"""What happens when something changes under a page that is open."""

import re

import pytest
from django.db import OperationalError
from playwright.sync_api import expect

from annotation.questions import add_question, reword_question
from annotation.rating import api as rating_api
from annotation.supervision.review import decide
from evaluation.models import Sheet
from evaluation.studies.lifecycle import close_study, reopen_study
from evaluation.studies.progress import is_complete
from projects.models import Role
from tests.annotation.rating.pages import open_rating, wait_for_clip, write
from tests.annotation.rating.working import ANSWERS, rate, set_rules
from tests.evaluation.studies.judging import make_study, make_systems
from tests.evaluation.studies.test_judge_page import arrive, press, stored_scores
from tests.factories import client_of, make_clip, make_member

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PHONE = {"viewport": {"width": 360, "height": 560}, "is_mobile": True}


@pytest.fixture
def clips(project):
    set_rules(project, require_listening=False)
    return [make_clip(project) for _ in range(3)]


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def test_an_answer_keeps_its_question_and_the_next_clip_has_the_new(page_of, admin, rater, clips):
    page, question = open_rating(page_of, rater), admin.project.questions.get(key="qualities")
    write(page, "A dog barks.")
    asked = question.prompt["en"]
    reword_question(actor=admin, question=question, prompt={"en": "How far away?"}, hint={})
    add_question(actor=admin, key="mood", prompt={"en": "How does it feel?"}, hint={})
    page.keyboard.press("Enter")
    expect(page.get_by_label("How far away?")).to_be_visible()
    expect(page.get_by_label("How does it feel?")).to_be_visible()
    review = client_of(admin).get("/p/ward/review/").text
    assert asked in review
    assert "How far away?" not in review


def test_a_second_tab_asks_before_it_replaces_a_caption(page_of, project, rater, clips):
    first = open_rating(page_of, rater)
    second = second_tab(first)
    write(second, "A cat purrs.", dict.fromkeys(ANSWERS, "") | {"sounds": "purring"})
    write(first, "A dog barks.")
    first.keyboard.press("Enter")
    wait_for_clip(first, clips[1])

    second.keyboard.press("Enter")
    expect(second.locator("#error")).to_contain_text("It now says: “A dog barks.”")
    expect(second.locator("#caption")).to_have_value("A cat purrs.")
    assert project.captions.get().text == "A dog barks."
    second.get_by_role("button", name="Save mine anyway").click()
    wait_for_clip(second, clips[1])
    caption = project.captions.get()
    assert (caption.text, caption.answers) == ("A cat purrs.", ANSWERS | {"sounds": "purring"})


def test_an_old_review_tab_does_not_accept_what_was_rejected(page_of, admin, rater, clips):
    caption, first = rate(rater).caption, page_of(admin)
    first.goto("/p/ward/review/")
    second = second_tab(first)
    first.get_by_label("A comment for the rater").fill("Not this clip")
    with first.expect_navigation():
        first.get_by_role("button", name="Reject").click()
    second.get_by_role("button", name="Accept", exact=True).click()
    expect(second.get_by_role("alert")).to_contain_text("It is now “Rejected”")
    assert list(caption.reviews.values_list("decision", "comment")) == [("reject", "Not this clip")]
    with second.expect_navigation():
        second.get_by_role("button", name="Save mine anyway").click()
    assert admin.project.captions.get().state == "accepted"


def test_old_settings_do_not_undo_new_ones(page_of, admin):
    first = page_of(admin)
    first.goto("/p/ward/settings/")
    second = second_tab(first)
    for tab, name in ((first, "Quiet ward"), (second, "Loud ward")):
        tab.get_by_label("Name", exact=True).fill(name)
        with tab.expect_navigation():
            tab.get_by_role("button", name="Save").click()
    expect(second.locator(".typed")).to_have_text("Loud ward")
    admin.project.refresh_from_db()
    assert admin.project.name == "Quiet ward"


def test_a_second_tab_asks_before_it_replaces_scores(page_of, admin, evaluator):
    make_study(admin, make_systems(admin, clips=6), clips=3)
    arrive(first := page_of(evaluator))
    second = second_tab(first)
    expect(second.locator("#work")).to_be_visible()
    with first.expect_response("**/ratings/"):
        press(first, *"1111", "Enter")
    press(second, *"4444", "Enter")
    expect(second.locator("#error")).to_contain_text("other scores while your page was open")
    second.get_by_role("button", name="Keep the saved one").click()
    expect(second.locator("#error")).to_be_hidden()
    assert stored_scores(Sheet.objects.get(state="submitted")) == [1] * 4


def test_a_sheet_that_comes_after_closing_counts_on_reopening(page_of, admin, evaluator):
    study = make_study(admin, make_systems(admin, clips=6), clips=1, evaluators_per_clip=1)
    arrive(page := page_of(evaluator))
    close_study(actor=admin, study=study)
    press(page, *"1234", "Enter")
    expect(page.locator("#late")).to_be_visible()
    assert not is_complete(study)
    reopen_study(actor=admin, study=study)
    assert is_complete(study)


def test_reloading_a_new_link_makes_no_other(page_of, admin, rater, new_page, live_server):
    page, lost_device = page_of(admin), client_of(rater)
    page.goto(f"/p/ward/people/{rater.pk}/")
    page.get_by_label("Also sign them out").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Make a sign-in link").click()
    link = re.search(r'value="(http[^"]+)"', page.content())[1]
    page.reload()
    assert link in page.content()
    assert new_page().goto(link).ok
    assert "sign-in" in lost_device.get("/p/ward/").url

    page.goto("/p/ward/people/")
    with page.expect_navigation():
        page.get_by_role("button", name="Make a link").click()
    page.reload()
    assert admin.project.invitations.count() == 1


def test_on_a_phone_a_sent_back_caption_shows_why_and_can_be_left(page_of, admin, clips):
    rater = make_member(admin.project, Role.RATER)
    caption = rate(rater).caption
    decide(actor=admin, caption=caption, decision="return", comment="Say how loud it is")
    page = open_rating(page_of, rater, **PHONE)
    expect(page.get_by_text("Say how loud it is", exact=True)).to_be_in_viewport()
    page.get_by_role("button", name="Leave it as it is").click()
    wait_for_clip(page, clips[1])
    assert admin.project.captions.get().state == "unreviewed"


def test_the_page_waits_for_a_busy_database(page_of, project, rater, clips, monkeypatch):
    def locked(**kwargs):
        monkeypatch.undo()
        raise OperationalError("database is locked")

    page = open_rating(page_of, rater)
    monkeypatch.setattr(rating_api, "submit_annotation", locked)
    write(page, "A dog barks.")
    with page.expect_response("**/annotation/") as refused:
        page.keyboard.press("Enter")
    assert (refused.value.status, refused.value.headers["retry-after"]) == (503, "2")
    wait_for_clip(page, clips[1])
    assert project.captions.get().text == "A dog barks."
