import pytest
from playwright.sync_api import expect

from annotation.dataset.merges import merge_tags
from tests.annotation.headphones.pages import PHONE

pytestmark = [pytest.mark.browser, pytest.mark.slow]

HIDDEN_CELLS = """() => [...document.querySelectorAll("tbody tr > *")].filter((cell) => {
  const box = cell.getBoundingClientRect();
  return getComputedStyle(cell).position === "sticky" || box.right > innerWidth;
}).map((cell) => cell.textContent)"""


def test_on_a_phone_no_column_covers_text(captions, admin, openai, translate, page_of):
    captions[0].revise(text="Rain falls on a tin roof while a dog barks", answers={}, by=None)
    translate()
    merge_tags(actor=admin, language="en", question="sounds", tags=["heavy rain"], into="rain")
    page = page_of(admin, **PHONE)
    for path in ("translations/", "translations/de/", "tags/merges/"):
        page.goto(f"/p/ward/{path}")
        expect(page.locator("tbody tr").first).to_be_visible()
        assert page.evaluate(HIDDEN_CELLS) == []


def test_a_correction_in_a_second_tab_does_not_replace_the_first(captions, admin, page_of):
    tabs = [page_of(admin), page_of(admin)]
    for tab, text in zip(tabs, ("Eine Tür", "Ein Tor"), strict=True):
        tab.goto(f"/p/ward/translations/de/{captions[2].pk}/")
        tab.get_by_label("Caption").fill(text)
    for tab, outcome in zip(tabs, ("is saved", "changed while your page was open"), strict=True):
        tab.get_by_role("button", name="Save").click()
        expect(tab.get_by_text(outcome).first).to_be_visible()
    assert captions[2].translations.get().text == "Eine Tür"
