import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from earmark.tables import csv_text
from evaluation.reports.actions import start_report
from evaluation.scoring.uploads import upload_system
from tests.evaluation.scoring.boards import EARS, captions_file, make_leaderboard

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_from_a_file_of_captions_to_listening_and_a_report(admin, page_of, run_jobs):
    leaderboard = make_leaderboard(admin, media=True)
    page = page_of(admin)
    page.goto(leaderboard.get_absolute_url())
    page.get_by_role("link", name="Add a system from a file").click()
    file = {"name": "ears.csv", "mimeType": "text/csv", "buffer": captions_file(EARS).read()}
    page.get_by_label("File of captions").set_input_files(file)
    page.get_by_role("button", name="Add and score").click()
    expect(page.locator(".job")).to_be_visible()
    run_jobs()
    expect(page.locator(".verdict")).to_contain_text("ears follows the audio", timeout=20_000)

    page.get_by_role("link", name="Clip by clip").click()
    page.wait_for_load_state()
    with page.expect_event("load"):
        page.get_by_label("Sort").select_option("name")
    first = page.locator("tbody tr").first
    expect(first).to_contain_text("one baby cries far away")
    with page.expect_response(lambda response: "/audio" in response.url) as audio:
        first.get_by_role("button", name="Play").click()
    assert audio.value.ok

    page.goto(leaderboard.get_absolute_url())
    page.get_by_role("button", name="Write a report").click()
    expect(page.locator(".job")).to_be_visible()
    run_jobs()
    page.get_by_role("link", name="Open the report").click()
    expect(page.locator(".verdict")).to_have_css("font-weight", "550")  # Its own styles apply.
    assert page.locator("img").first.evaluate("async img => (await img.decode(), img.width)") > 0


@pytest.mark.slow
def test_many_systems_and_metrics_fit_a_laptop_and_a_report_fits_a_phone(admin, page_of, run_jobs):
    leaderboard = make_leaderboard(admin)
    header = ["file_name", "caption_predicted", "Similarity", "Supported", "Omitted ↓"]
    content = csv_text(header, [(*row, 0.5, 0.5, 0.5) for row in EARS.items()]).encode()
    for number in range(5):
        file = SimpleUploadedFile(f"conformer_bart_large_beam{number}.csv", content)
        upload_system(actor=admin, snapshot=leaderboard.snapshot, file=file)
    report = start_report(actor=admin, leaderboard=leaderboard)
    run_jobs()
    page = page_of(admin)

    def overflow(url, width, selector="html"):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(url)
        return page.locator(selector).evaluate("each => each.scrollWidth - each.clientWidth")

    url = leaderboard.get_absolute_url()
    assert [
        overflow(f"{url}#scores", 1280, ".figures.scores"),
        overflow(f"{url}clips/", 1280, ".card.scroll"),
        overflow(f"{url}clips/", 375, ".card.scroll"),
        overflow(reverse("reports:page", args=["ward", report.pk]), 375),
    ] == [0, 0, 0, 0]
