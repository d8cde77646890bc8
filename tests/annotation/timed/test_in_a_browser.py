import pytest
from playwright.sync_api import expect

from annotation.models import Caption
from tests.annotation.timed.rating import take
from tests.factories import make_clip, make_member

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_reviewer_compares_timelines_and_corrects_one(project, admin, page_of):
    clip = make_clip(project, "yard.wav", seconds=5)
    for start in (0.5, 0.8):
        events = [{"caption": "A dog barks", "spans": [[start, 2.0], [3.0, 4.0]]}]
        take(make_member(project, "rater"))[1](events=events)
    page = page_of(admin)
    page.goto(f"/p/ward/clips/{clip.pk}/")
    expect(page.locator("[data-piece=lanes] .timeline-span")).to_have_count(4)
    page.goto("/p/ward/review/")
    entry = page.locator("[data-entry]").first
    expect(entry.locator("[data-piece=lanes] .timeline-span")).to_have_count(4)
    pk = entry.get_attribute("id").removeprefix("caption-")

    entry.get_by_role("link", name="Edit").click()
    page.locator("[data-piece=lanes] .timeline-span").last.click()
    page.get_by_label("Ends at").fill("4.5")
    page.get_by_label("What is this sound?").fill("A puppy yelps")
    page.get_by_role("button", name="Save and accept").click()
    expect(page.get_by_text("Edited: “A dog barks in the rain”")).to_be_visible()
    (event,) = Caption.objects.get(pk=pk).events
    assert (event["caption"], event["spans"][1]) == ("A puppy yelps", [3.0, 4.5])
