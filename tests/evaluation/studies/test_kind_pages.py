"""Each kind's sheet in Chromium, by keyboard alone and on a phone, and the form that opens one."""

import pytest
from django.db.models import TextField, Value
from django.db.models.functions import Concat
from playwright.sync_api import expect

from evaluation.models import Item, Sheet, Study
from tests.accessibility import serious_faults
from tests.evaluation.studies.judging import DESIGNS, make_study, make_systems
from tests.evaluation.studies.test_judge_page import arrive, press, stored_scores

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def open_sheet(admin, evaluator, page_of):
    """Opens a study whose captions all read `text`. Returns the page and its first sheet."""

    def open_sheet(design, text=None, language="en", **options):
        systems = make_systems(admin, clips=2, answers={"sounds": "barking, steps"})
        make_study(admin, systems, references_shown=1, **DESIGNS[design])
        if text:
            Item.objects.update(text=text)
            Study.objects.update(language=language)
        page = page_of(evaluator, **options)
        arrive(page)
        return page, Sheet.objects.earliest("id")

    return open_sheet


def wait_until_stored(page):
    expect(page.locator("#progress")).to_have_js_property("value", 1)
    expect(page.locator("#rating")).not_to_have_class("busy")


def assert_fits_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert serious_faults(page) == []


def test_criteria_by_keyboard(open_sheet):
    page, sheet = open_sheet("quality")
    press(page, "1", "2", "3", "4", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("every caption")
    arrive(page)  # Half a caption's scores outlive a reload too.
    press(page, "1", "Backspace", "5", "5", "Enter")
    wait_until_stored(page)
    assert stored_scores(sheet) == [
        {"correctness": 1, "completeness": 2, "fluency": 3},
        {"correctness": 4, "completeness": 5, "fluency": 5},
    ]


def test_zero_and_ten_by_keyboard(open_sheet):
    page, sheet = open_sheet("relevance")
    press(page, "0", "x", "Enter")
    wait_until_stored(page)
    assert stored_scores(sheet) == [0, 10]


@pytest.mark.parametrize("design", ["quality", "relevance"])
def test_scales_on_a_phone(open_sheet, design):
    page, sheet = open_sheet(design, **PHONE)
    for group in page.get_by_role("radiogroup").all():
        assert group.locator("label").last.bounding_box()["width"] >= 40
        group.get_by_role("radio").last.tap()
    assert_fits_a_phone(page)
    page.locator("#submit").tap()
    wait_until_stored(page)
    top = 10 if design == "relevance" else {"correctness": 5, "completeness": 5, "fluency": 5}
    assert stored_scores(sheet) == [top] * 2


def test_pairs_by_one_key(open_sheet):
    page, sheet = open_sheet("pairs")
    assert serious_faults(page) == []
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Choose A, B or equal")
    press(page, "b")
    wait_until_stored(page)
    assert stored_scores(sheet) == ["worse", "better"]

    press(page, "Alt+z")
    expect(page.locator(".pair [aria-pressed=true]")).to_have_attribute("value", "b")
    press(page, "e")
    expect(page.locator("#correcting")).to_be_hidden()
    assert stored_scores(sheet) == ["equal", "equal"]
    press(page, "1")
    expect(page.locator("#closing")).to_be_visible()
    assert stored_scores(Sheet.objects.latest("id")) == ["better", "worse"]


def test_pairs_on_a_phone(open_sheet):
    # Identical captions would tie without a vote.
    page, sheet = open_sheet(
        "pairs", Concat(Value("long" * 40), "system", output_field=TextField()), **PHONE
    )
    assert_fits_a_phone(page)
    page.locator(".pair [value=a]").tap()
    wait_until_stored(page)
    assert stored_scores(sheet) == ["better", "worse"]


def test_errors_by_keyboard(open_sheet):
    page, sheet = open_sheet("errors", "A big dog barks. Rain falls.")
    press(page, "ArrowRight", "Space", "ArrowRight", "Space", "Space", "ArrowRight", "ArrowRight")
    press(page, "Shift+ArrowRight", "2", "m")
    page.keyboard.type("a car, 10 bells")
    page.dispatch_event("input:focus", "keydown", {"key": "Enter", "isComposing": True})
    expect(page.get_by_role("alert")).to_be_hidden()
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("No errors")
    arrive(page)
    assert serious_faults(page) == []
    press(page, "Space", "0", "Enter")
    wait_until_stored(page)
    assert stored_scores(sheet) == [
        {"marked": [1, 4, 5], "missing": ["steps", "a car", "10 bells"]},
        {"marked": [], "missing": []},
    ]


def test_errors_by_dragging_the_mouse(open_sheet):
    page, _ = open_sheet("errors", "a big dog barks nearby")
    words = page.locator(".word")
    words.nth(3).drag_to(words.nth(1))
    expect(page.locator(".word[aria-pressed=true]")).to_have_text(["big", "dog", "barks"])


def test_errors_in_chinese_on_a_phone(open_sheet):
    page, sheet = open_sheet("errors", "医生和病人说话，有脚步声。", "zh", locale="zh-CN", **PHONE)
    first, second = page.locator(".caption").all()
    first.get_by_role("button", name="病人").tap()
    first.get_by_label("barking").tap()
    first.get_by_role("textbox").fill("咳嗽、关门")
    second.get_by_label("没有错误").tap()
    assert_fits_a_phone(page)
    page.locator("#submit").tap()
    wait_until_stored(page)
    assert stored_scores(sheet)[0] == {"marked": [2], "missing": ["barking", "咳嗽", "关门"]}


def test_an_admin_starts_from_a_preset_and_changes_its_criteria(admin, systems, page_of):
    page = page_of(admin)
    page.goto("/p/ward/studies/new/")
    page.get_by_role("link", name="Correctness, completeness and fluency").click()
    page.get_by_text("See or change the wording").click()
    page.get_by_label("Leave this criterion out").last.check()
    page.get_by_text("Add criterion 4").click()
    page.get_by_label("Criterion (English)").nth(3).fill("Level of detail")
    page.get_by_label("Question (English)").nth(3).fill("How detailed is it?")
    page.get_by_label("Labels (English)").nth(3).fill("1 Vague\n7 Exact")
    page.get_by_label("Stop as soon as").check()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Open the study").click()
    expect(page.get_by_text("A label is for a score outside the scale.")).to_be_visible()
    page.get_by_label("Highest score").nth(3).fill("7")
    page.get_by_role("button", name="Open the study").click()
    expect(page.get_by_text("It runs to its end")).to_be_visible()
    criteria = Study.objects.get().criteria
    assert [each["key"] for each in criteria] == ["correctness", "completeness", "level-of-detail"]
    assert criteria[2]["labels"] == [{"en": "Vague"}, {}, {}, {}, {}, {}, {"en": "Exact"}]

    page.get_by_role("link", name="Wording").click()
    page.get_by_label("Criterion (English)").first.fill("Truth")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert Study.objects.get().criteria[0] == criteria[0] | {
        "name": {"en": "Truth", "zh": "正确性"}
    }
