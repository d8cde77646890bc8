"""The tutorial's second part in Chromium, on the real server and workers. All data is generated."""

import re

import pytest
from playwright.sync_api import expect

from tests.audio_service import audio_service  # noqa: F401
from tests.factories import write_tone
from tests.sites import Site
from tests.webapp.test_loop import PATIENCE, downloaded_rows, go, invited, press

pytestmark = [pytest.mark.browser, pytest.mark.slow]

TONES = {200: "deep hum", 600: "soft beep", 1800: "bright ring", 5000: "thin whistle"}
PROMPTS = {"short": "Describe it briefly.", "long": "Describe it in detail."}


def caption_for(request):
    detail = " goes on without a pause" * ("detail" in request.prompt)
    return f"A {TONES[request.hertz]}{detail}."


def correct_drafts(page):
    """Adds a word to each draft, and writes a sentence where there is none."""
    page.get_by_role("link", name="Write captions").click()
    for done, sound in enumerate(TONES.values()):
        expect(page.locator("#progress")).to_have_js_property("value", done)
        expect(page.get_by_text("Heard", exact=True)).to_be_visible()
        if page.locator("#draft").is_visible():
            expect(page.locator("#caption")).to_have_value(f"A {sound}.")
            page.keyboard.press("Backspace")
            page.keyboard.type(" nearby.\n")
        else:
            assert sound not in page.content()
            page.keyboard.type(f"Something makes a {sound}.\n")
    expect(page.get_by_text("That is all for now")).to_be_visible()


def test_from_a_captioner_to_a_study(audio_service, new_page, tmp_path):  # noqa: F811
    audio_service.caption = caption_for
    audio_service.config.unlink()
    with Site(tmp_path / "home", migrated=True) as site:
        site.serve()
        admin = new_page()
        admin.goto(re.search(r"one-time link: (\S+)", site.log.read_text())[1])
        admin.get_by_label("Your name").fill("admin")
        admin.get_by_label("Password").fill("a quiet corridor")
        press(admin, "Create the admin")
        walk(admin, new_page, audio_service, tmp_path)
        assert "Traceback" not in site.log.read_text()


def walk(admin, new_page, service, folder):
    admin.get_by_role("link", name="Build a dataset").click()
    admin.get_by_label("Name").fill("Tones")
    admin.get_by_label("Raters per clip").fill("2")
    press(admin, "Create the project")
    raters = [invited(admin, new_page, "Rater", f"rater {n}") for n in (1, 2)]
    evaluator = invited(admin, new_page, "Listener", "evaluator")
    go(admin, "Clips")
    admin.get_by_role("link", name="Add data").click()
    admin.wait_for_load_state()
    files = [write_tone(folder / f"{hertz:04}.wav", hertz=hertz) for hertz in TONES]
    admin.set_input_files("input[name=files]", files)
    admin.get_by_label("Split", exact=True).fill("dev", timeout=PATIENCE)
    press(admin, "Import")
    expect(admin.locator(".verdict")).to_contain_text("import is finished", timeout=PATIENCE)

    # The server's owner adds a captioner, without a restart.
    go(admin, "Annotate", "Drafts")
    expect(admin.get_by_text("There is no captioner yet")).to_be_visible()
    service.configure(service.config)
    admin.reload()

    # It is tried, and then drafts. Each clip has one blind rater.
    admin.get_by_label("Share of slots that stay blind").fill("1/2")
    admin.get_by_label("Ask the questions before the caption").uncheck()
    press(admin, "Save")
    press(admin, "Try on five clips")
    expect(admin.locator("#trial")).to_contain_text("A soft beep.", timeout=PATIENCE)
    press(admin, "Draft the clips")
    expect(admin.get_by_role("row", name="listener 4")).to_be_visible(timeout=PATIENCE)
    assert len(service.requests) == 4

    for rater in raters:
        correct_drafts(rater)
    go(admin, "Progress")
    expect(admin.locator("#drafts").get_by_role("row", name="Annotations 4 4")).to_be_visible()
    go(admin, "Dataset", "Snapshots")
    press(admin, "Take a snapshot")
    expect(admin.get_by_text("Some from drafts")).to_be_visible(timeout=PATIENCE)

    # Two prompts are two systems, and are scored against the blind captions alone.
    for name, prompt in PROMPTS.items():
        go(admin, "Models", "Captioners")
        admin.get_by_label("Prompt").fill(prompt)
        admin.get_by_label("Name").fill(name)
        press(admin, "Caption and score")
        expect(admin.get_by_role("link", name="See the scores")).to_be_visible(timeout=PATIENCE)
        expect(admin.get_by_role("link", name=name, exact=True)).to_be_visible(timeout=PATIENCE)
    go(admin, "Compare", "Metrics")
    for name in PROMPTS:
        row = admin.locator("#scores").get_by_role("rowheader", name=name, exact=True)
        expect(row).to_be_visible(timeout=PATIENCE)
    expect(admin.get_by_text("began as drafts by listener were left out: 4.")).to_be_visible()

    go(admin, "Studies")
    admin.get_by_role("link", name="New study").first.click()
    admin.get_by_label("Listeners per clip").fill("1")
    press(admin, "Open the study")
    evaluator.get_by_role("link", name="Judge captions").click()
    for done in range(len(TONES)):
        expect(evaluator.locator("#progress")).to_have_js_property("value", done)
        expect(evaluator.locator("fieldset.caption").first).to_be_visible()
        evaluator.keyboard.type("24131"[: evaluator.locator("fieldset.caption").count()])
        evaluator.keyboard.press("Enter")
    expect(evaluator.get_by_text("That is all for now")).to_be_visible()
    admin.reload()
    expect(admin.locator(".verdict")).to_be_visible(timeout=PATIENCE)

    ratings = downloaded_rows(admin, admin.get_by_role("link", name="Ratings as CSV"))
    assert {row["system"] for row in ratings} == {"human", *PROMPTS}
    go(admin, "Dataset", "Export")
    captions = downloaded_rows(admin, admin.get_by_role("button", name="only the captions"))
    assert {(row["caption"], row["draft"], row["drafted_by"]) for row in captions} == {
        *((f"A {sound} nearby.", f"A {sound}.", "listener") for sound in TONES.values()),
        *((f"Something makes a {sound}.", "", "") for sound in TONES.values()),
    }
