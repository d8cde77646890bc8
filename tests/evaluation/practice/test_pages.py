"""From the admin's practice sheet to the participant's completion code, in a browser."""

import pytest
from playwright.sync_api import expect

from evaluation.models import PracticeAnswer
from evaluation.studies.progress import tally
from tests.accessibility import serious_faults
from tests.annotation.headphones.pages import PHONE, answer, fits_the_screen, prepare
from tests.annotation.rating.pages import pause
from tests.annotation.rating.working import set_rules
from tests.evaluation.practice.practising import CAPTIONS, RIGHT, WRONG, make_practice
from tests.evaluation.recruiting.test_crowd import link_to
from tests.evaluation.studies.judging import make_study, make_systems
from tests.factories import make_clip

pytestmark = [pytest.mark.browser, pytest.mark.slow]

# By kind, the keys that give WRONG on a sheet of two captions.
KEYS = {"scale": ["1", "4", "Enter"], "pairs": ["b"], "errors": ["0", "0", "Enter"]}
# And what to tap.
TAPS = {
    "scale": [".caption:nth-child(1) [value='1']", ".caption:nth-child(2) [value='4']", "#submit"],
    "pairs": ["button[value=b]"],
    "errors": [
        "text=No errors >> visible=true >> nth=0",
        "text=No errors >> visible=true >> nth=1",
        "#submit",
    ],
}


@pytest.fixture
def systems(admin):
    return make_systems(admin, clips=2)


def give_wrong_answer(page, kind, *, by_touch=False):
    expect(page.locator("#rating:not(.busy) #sheet")).to_be_visible()
    for step in (TAPS if by_touch else KEYS)[kind]:
        page.locator(step).tap() if by_touch else page.keyboard.press(step)


@pytest.mark.parametrize("by_touch", [False, True], ids=["keyboard", "phone"])
@pytest.mark.parametrize("kind", RIGHT)
def test_a_participant_practises_judges_and_gets_the_code(
    live_server, new_page, admin, systems, kind, by_touch
):
    is_whole = kind == "pairs" and not by_touch  # The earlier steps are the same for every kind.
    study = make_study(admin, systems, kind=kind, references_shown=1, require_headphones=is_whole)
    set_rules(admin.project, consent={"en": "May we?"} if is_whole else {})
    make_practice(admin, study)
    link = link_to(admin, study, batch_size=1, screen_out_code="NOPHONES")
    page = new_page(base_url=live_server.url, **(PHONE if by_touch else {}))

    def choose(name):
        button = page.get_by_role("button", name=name, exact=True)
        button.tap() if by_touch else button.press("Enter")

    page.goto(f"/crowd/{link.secret}/?PROLIFIC_PID=p1")
    choose("Start listening")
    if is_whole:
        choose("I agree")
        prepare(page)
        answer(page, range(1, 7))
    expect(page.locator("#summary")).to_contain_text("1 of 1")
    give_wrong_answer(page, kind, by_touch=by_touch)
    expect(page.get_by_role("heading", name="Your answer differs from ours")).to_be_focused()
    expect(page.locator("#explanation")).to_have_text("There is no <b>dog</b>.")
    assert PracticeAnswer.objects.get().scores == WRONG[kind]
    assert fits_the_screen(page)
    assert not is_whole or serious_faults(page) == []
    pause(page)
    choose("Continue") if by_touch else page.keyboard.press("Enter")

    expect(page.locator("#summary")).to_have_text("Up to 1 to go")
    give_wrong_answer(page, kind, by_touch=by_touch)
    expect(page.locator("#completion-code")).to_have_text("DONE")
    assert tally(study).done == 1


def test_an_admin_adds_a_sheet_and_answers_it_as_evaluators_will(page_of, admin, systems):
    study = make_study(admin, systems, kind="errors")
    make_clip(admin.project, "spare.wav", captions=CAPTIONS)
    page = page_of(admin)
    page.goto(study.get_absolute_url())
    page.get_by_role("link", name="Practice sheets").click()
    page.get_by_role("link", name="Add a practice sheet").click()
    expect(page.get_by_label("Captions")).to_have_value("\n".join(CAPTIONS))
    page.get_by_title("English").fill("Listen again.")
    page.get_by_role("button", name="Go on to your answer").click()
    page.get_by_label("No errors").first.check()
    page.get_by_role("button", name="dog").click()
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("cell", name="Wrong: dog")).to_be_visible()
    expect(page.get_by_text("Listen again.")).to_be_visible()
    page.get_by_role("link", name="Your answer").click()
    expect(page.get_by_role("button", name="dog")).to_have_attribute("aria-pressed", "true")
