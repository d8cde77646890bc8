import pytest
from playwright.sync_api import expect

from tests.annotation.rating.working import offer_clips
from tests.annotation.supervision.helping import write
from tests.factories import make_clip

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_finding_hearing_and_changing_clips(project, admin, page_of):
    make_clip(project, "bark.wav", seconds=5, captions=["一只狗在叫。"])
    offer_clips(project, 55)
    page = page_of(admin)
    page.goto("/p/ward/clips/")
    boxes, tally = page.locator("[name=clips]"), page.locator("[data-ticked]")
    boxes.nth(1).click()
    boxes.nth(4).click(modifiers=["Shift"])
    expect(tally).to_have_text("Selected: 4")
    page.get_by_label("Select them on all pages").check()
    expect(tally).to_have_text("Selected: 56")
    page.get_by_label("Action").select_option("Set the scene")
    page.get_by_label("Name of the scene or split").fill("yard")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Changed 56 clips.")).to_be_visible()

    page.get_by_role("searchbox").fill("狗")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("狗")
    page.wait_for_load_state()
    with page.expect_response("**/audio/") as sound:
        page.get_by_role("button", name="Play").click()
    assert sound.value.ok
    expect(page.get_by_role("button", name="Play")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="bark.wav").click()
    page.get_by_label("Action").select_option("Delete…")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("55 clips")).to_be_visible()


def test_reviewing_from_the_keyboard(project, admin, raters, page_of):
    offer_clips(project, 1)
    captions = [write(rater, seconds=1 + n) for n, rater in enumerate(raters[:3])]
    page = page_of(admin)
    page.goto("/p/ward/review/")
    page.keyboard.press("j")
    for caption, keys in zip(captions, (["x"], ["a"], ["c", "a", "x", "Enter"]), strict=True):
        expect(page.locator(f"#caption-{caption.pk}")).to_be_focused()
        with page.expect_event("load"):
            for key in keys:
                page.keyboard.press(key)
    reviews = [caption.reviews.values_list("decision", "comment").get() for caption in captions]
    assert reviews == [("reject", ""), ("accept", ""), ("return", "ax")]
