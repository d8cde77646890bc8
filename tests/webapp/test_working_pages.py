"""On raters' and evaluators' pages, typing is never lost, and the page knows today's rules."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotation.models import Assignment, Rater
from annotation.questions import add_question
from annotation.supervision.qualification import qualify
from annotation.supervision.review import decide
from captioning.drafts.actions import delete_drafts
from evaluation.models import Sheet
from evaluation.studies.lifecycle import reword_study
from projects.models import Clip
from tests.annotation.drafts.drafting import draft_clips
from tests.annotation.rating.pages import open_rating, pause, wait_for_clip, write
from tests.annotation.rating.working import rate, set_rules
from tests.evaluation.practice.practising import make_practice
from tests.evaluation.recruiting.test_crowd import link_to
from tests.evaluation.studies.judging import make_study, make_systems
from tests.evaluation.studies.test_judge_page import JUDGE, arrive, press, shown_scores
from tests.factories import make_clip
from tests.webapp.test_open_pages import clips, second_tab  # noqa: F401

pytestmark = [pytest.mark.browser, pytest.mark.slow, pytest.mark.usefixtures("clips")]

# Presses the key again in the very moment that `selector` changes.
PRESS_AGAIN = """([selector, key]) => new MutationObserver((_, observer) => {
  observer.disconnect();
  setTimeout(() => {
    document.activeElement.dispatchEvent(
      new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true }));
    document.body.dataset.pressedAgain = "";
  });
}).observe(document.querySelector(selector), { childList: true })"""


def press_twice(page, key, *, on_change_of):
    name = key.removeprefix("Alt+")
    page.evaluate(PRESS_AGAIN, [on_change_of, {"key": name, "altKey": name != key}])
    page.keyboard.press(key)
    expect(page.locator("[data-pressed-again] #rating:not(.busy)")).to_be_attached()


def submit_offline(page, url):
    page.route(url, lambda route: route.abort(), times=1)
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("Your work is kept in this browser")


def test_a_second_tab_does_not_replace_unsent_typing(page_of, project, rater):
    first = open_rating(page_of, rater)
    second = second_tab(first)
    expect(second.locator("#answer-sounds")).to_be_focused()
    write(first, "A dog barks.")
    submit_offline(first, "**/annotation/")
    second.keyboard.press("Alt+r")
    expect(second.get_by_text("Heard", exact=True)).to_be_visible()
    second.keyboard.type("x")

    first.reload()
    expect(first.locator("#caption")).to_have_value("A dog barks.")
    second.reload()
    expect(second.locator("#answer-sounds")).to_have_value("x")
    first.close()
    third = second_tab(second)
    expect(third.locator("#caption")).to_have_value("A dog barks.")

    # Once it is submitted, the stale tab brings it back in neither.
    next_clip = project.clips.order_by("id")[1]
    third.keyboard.press("Enter")
    wait_for_clip(third, next_clip)
    second.keyboard.type("y")
    for tab in (third, second):
        tab.reload()
        wait_for_clip(tab, next_clip)
    assert project.captions.get().text == "A dog barks."


def test_a_skip_in_a_second_tab_keeps_what_the_first_could_not_send(page_of, project, rater):
    first = open_rating(page_of, rater)
    second = second_tab(first)
    expect(second.locator("#answer-sounds")).to_be_focused()
    write(first, "A dog barks.")
    submit_offline(first, "**/annotation/")
    first.close()
    second.keyboard.press("Alt+n")
    expect(second.locator("#caption")).to_have_value("A dog barks.")
    second.get_by_role("button", name="Submit").click()
    wait_for_clip(second, project.clips.order_by("id")[1])
    assert project.captions.values_list("text", "state").get() == ("A dog barks.", "unreviewed")


@pytest.mark.parametrize("is_practice", [False, True])
def test_a_second_tab_does_not_replace_unsent_scores(page_of, admin, evaluator, is_practice):
    study = make_study(admin, make_systems(admin, clips=3), references_shown=1)
    if is_practice:
        make_practice(admin, study)
    (first := page_of(evaluator)).goto(JUDGE)
    expect(first.locator("#sheet")).to_be_visible()
    second = second_tab(first)
    expect(second.locator("#sheet")).to_be_visible()
    press(first, "1", "2")
    press(second, "4")
    first.close()
    third = second_tab(second)
    expect(third.locator("#sheet")).to_be_visible()
    assert (shown_scores(third), shown_scores(second)) == ([1, 2], [4])


def test_rules_guidelines_and_drafts_come_with_each_clip(page_of, project, admin, rater):
    draft_clips(admin, list(project.clips.all()), blind_share=0, ask_questions=False)
    with (page := page_of(rater)).expect_response("**/desk/"):
        page.goto("/p/ward/rate/")
    page.get_by_label("Autoplay").uncheck()
    expect(page.locator("#draft")).to_be_visible()
    delete_drafts(actor=admin)
    set_rules(project, guidelines={"en": "Name the room."}, ask_questions=False)
    page.locator("#caption").press("Enter")
    expect(page.locator("#project-guidelines")).to_have_text("Name the room.")
    expect(page.locator("#draft-waiting")).to_be_hidden()

    set_rules(project, min_words=6, max_words=20, require_listening=True)
    page.keyboard.type("A hum.\n")
    expect(page.locator("#error")).to_contain_text("Listen to the whole clip first")
    expect(page.locator("#caption-hint")).to_contain_text("6 to 20 words")


def test_a_studys_new_wording_comes_with_the_next_sheet(page_of, admin, evaluator):
    study = make_study(admin, make_systems(admin, clips=3), kind="pairs")
    page = page_of(evaluator)
    with page.expect_response(lambda response: "after" in (response.request.post_data or "")):
        page.goto(JUDGE)
    reworded = study.criteria[0] | {"question": {"en": "Which would you keep?"}}
    reword_study(actor=admin, study=study, criteria=[reworded])
    page.keyboard.press("a")
    expect(page.locator("#question")).to_have_text("Which would you keep?")


def test_a_draft_that_never_appeared_is_not_recorded(page_of, project, admin, rater):
    draft_clips(admin, list(project.clips.all()), blind_share=0, ask_questions=False)
    page = page_of(rater)
    page.add_init_script("localStorage.setItem('earmark:autoplay', 'off')")
    page.goto("/p/ward/rate/")
    expect(page.locator("#draft-waiting")).to_be_visible()
    with page.expect_response("**/annotation/"):
        page.keyboard.type("A hum.\n")
    assert project.captions.values_list("text", "draft").get() == ("A hum.", "")


@pytest.mark.parametrize("are_outdated", [False, True])
def test_begun_questions_follow_the_language(page_of, admin, rater, are_outdated):
    page = open_rating(page_of, rater)
    page.keyboard.type("barking")
    if are_outdated:
        add_question(actor=admin, key="mood", prompt={"en": "How does it feel?"}, hint={})
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_label("你听见了什么声音")).to_have_value("barking")


@pytest.mark.parametrize("passed", [True, False])
def test_a_rater_is_told_how_the_practice_round_ended(page_of, project, admin, rater, passed):
    make_clip(project, state=Clip.State.PRACTICE)
    set_rules(project, require_qualification=True)
    (page := page_of(rater)).clock.install()
    page.goto("/p/ward/rate/")
    write(page, "A tone sounds.")
    page.keyboard.press("Enter")
    expect(page.locator("#closing")).to_contain_text("An admin will look")
    qualify(actor=admin, member=rater, passed=passed)
    page.clock.fast_forward(10_000)
    told = "You have passed the practice round" if passed else "You did not pass"
    expect(page.get_by_text(told)).to_be_visible()


def test_a_newer_rule_does_not_refuse_leaving_a_caption(page_of, project, admin, rater):
    decide(actor=admin, caption=rate(rater).caption, decision="return", comment="More, please")
    set_rules(project, min_words=6)
    page = open_rating(page_of, rater)
    page.get_by_role("button", name="Leave it as it is").click()
    expect(page.locator("#answer-sounds")).to_be_focused()
    assert project.captions.get().state == "unreviewed"


def test_a_doubled_skip_skips_one_clip(page_of, rater):
    skipped = rater.assignments.filter(state=Assignment.State.SKIPPED)
    page = open_rating(page_of, rater)
    press_twice(page, "Alt+n", on_change_of=".player-screen")
    assert skipped.count() == 1
    pause(page)
    with page.expect_response("**/skip/"):
        page.keyboard.press("Alt+n")
    assert skipped.count() == 2


def test_a_doubled_vote_is_one_vote(page_of, admin, evaluator):
    make_study(admin, make_systems(admin, clips=3), kind="pairs")
    arrive(page := page_of(evaluator))
    press_twice(page, "a", on_change_of="#captions")
    assert Sheet.objects.filter(state=Sheet.State.SUBMITTED).count() == 1


def test_review_acts_once_and_keeps_comments(page_of, project, admin, rater):
    captions = [rate(rater).caption for _ in range(3)]
    Rater.objects.update(quota=3)  # No caption goes back to a crowd participant.
    (page := page_of(admin)).goto("/p/ward/review/")
    comments = page.get_by_label("A comment for the rater")
    comments.last.press_sequentially("Too short\n")
    page.locator("[data-entry]").first.focus()
    page.add_init_script(
        """addEventListener("DOMContentLoaded", () => document.querySelector("[data-entry]")
          .dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true })))"""
    )
    with page.expect_event("load"):
        page.keyboard.press("a")
    pause(page)
    expect(comments).to_have_count(len(captions) - 1)
    expect(comments.last).to_have_value("Too short")
    assert sorted(project.captions.values_list("state", flat=True)) == [
        *("accepted", "unreviewed", "unreviewed")
    ]


def test_a_deleted_clip_gets_a_sentence_and_a_way_on(page_of, project, rater):
    first, second, _ = project.clips.order_by("id")
    with (page := page_of(rater)).expect_response("**/desk/"):
        page.goto("/p/ward/rate/")
    write(page, "A tone sounds.")
    first.delete()
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("has been deleted")
    page.get_by_role("button", name="Go to the next clip").click()
    wait_for_clip(page, second)


def test_a_deleted_study_gets_a_sentence_and_a_way_on(page_of, admin, evaluator):
    study = make_study(admin, make_systems(admin, clips=2), kind="pairs")
    arrive(page := page_of(evaluator))
    study.delete()
    page.keyboard.press("a")
    expect(page.locator("#error")).to_contain_text("has been deleted")
    page.get_by_role("button", name="Go to the next clip").click()
    expect(page.locator("#closing")).to_be_visible()


def test_a_signed_out_participant_is_sent_to_their_link(live_server, new_page, admin):
    link = link_to(admin, make_study(admin, make_systems(admin, clips=2), kind="pairs"))
    page = new_page(base_url=live_server.url)
    page.goto(f"/crowd/{link.secret}/?PROLIFIC_PID=p1")
    with page.expect_response(lambda response: "after" in (response.request.post_data or "")):
        page.get_by_role("button", name="Start listening").click()
    Session.objects.all().delete()
    page.keyboard.press("a")
    expect(page.locator("#error")).to_contain_text("Open the link of the study again")
    page.reload()
    expect(page.get_by_text("Open the link of the study again")).to_be_visible()
    expect(page.get_by_label("Password")).to_have_count(0)
