import pytest
from playwright.sync_api import expect

from annotation.dataset.merges import merge_tags

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_an_admin_filters_merges_and_undoes(answered, admin, page_of):
    page = page_of(admin)
    page.goto("/p/ward/dataset/")
    page.get_by_label("Split").select_option("train")
    expect(page.locator(".verdict")).to_contain_text("4 captions")
    assert page.locator("img.chart").evaluate("image => image.decode().then(() => image.width)")

    page.get_by_role("link", name="See and merge all tags").click()
    for tag in ("footstep", "walking"):
        page.get_by_role("checkbox", name=tag).check()
    page.get_by_label("Name of the merged tag").fill("Steps")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Steps").first).to_contain_text("33.33%")

    page.get_by_role("button", name="Undo merge").click()
    expect(page.get_by_role("checkbox", name="walking")).to_be_visible()


def test_ticks_outlast_a_search_and_undo_takes_back_one_merge(answered, admin, page_of):
    merge_tags(actor=admin, language="en", question="sounds", tags=["door"], into="footstep")
    page = page_of(admin)
    for tag in ("walking", "footstep"):  # The rarer one first.
        page.goto(f"/p/ward/tags/?search={tag}")
        page.get_by_role("checkbox", name=tag).check()
    page.get_by_role("button", name="Merge ticked tags").click()
    expect(page.get_by_text("Merged into footstep")).to_be_visible()
    page.get_by_role("button", name="Undo merge").click()
    expect(page.get_by_text("walking counts by itself again")).to_be_visible()
    assert list(answered.tag_merges.values_list("tag", "into")) == [("door", "footstep")]
