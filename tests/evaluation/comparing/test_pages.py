"""Comparing in the browser: the preview, the column chooser, and the way to a report."""

import html
import io
import re
from urllib.parse import urlsplit

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotation.importing.actions import add_file, create_import, preview_import
from evaluation.models import Report, Study
from projects.accounts.tokens import issue_set_up_link
from tests.accessibility import serious_faults
from tests.evaluation.comparing.inputs import (
    write_captions,
    write_recordings,
    write_references,
    write_systems,
)
from tests.factories import client_of


def upload(admin, folder, *files):
    batch = create_import(actor=admin)
    for path in [*write_recordings(folder / "audio", 3).iterdir(), *files]:
        data = path.read_bytes()
        add_file(actor=admin, batch=batch, path=path.name, content=io.BytesIO(data), size=len(data))
    return batch


def as_shown(page):
    """The values of the page's lists and its hidden field, as a browser would send them."""
    lists = re.findall(r'<select name="([^"]+)".*?</select>', page.text, re.S)
    chosen = re.findall(r'<select name="[^"]+".*?value="([^"]*)" selected', page.text, re.S)
    previewed = re.findall(r'name="(previewed)" value="(\d+)"', page.text)
    return dict([*zip(lists, chosen, strict=True), *previewed])


def test_add_data_offers_to_make_systems_of_predictions(admin, tmp_path, run_jobs):
    batch, client = upload(admin, tmp_path, *write_systems(tmp_path, 3)), client_of(admin)
    preview_import(actor=admin, batch=batch)
    run_jobs()
    assert (
        "A machine wrote the captions in a.csv, b.csv" in client.get(batch.get_absolute_url()).text
    )
    url = client.post(reverse("comparing:preview", args=["ward", batch.pk])).url
    run_jobs()
    client.post(url, as_shown(client.get(url)) | {"start": "systems"})
    run_jobs()
    assert "has these systems now: a, b, c" in client.get(url, follow=True).text
    project = admin.project
    assert (project.captions.count(), project.studies.count(), project.clips.count()) == (0, 0, 3)


@pytest.mark.parametrize(
    ("table", "buttons"),
    [
        ("caption\n0.wav,rain", {"Add as systems": False, "Import as people's captions": False}),
        ("reference\n0.wav,rain", {"Add as systems": False, "Import as people's captions": False}),
        ("prediction\n0.wav,rain", {"Add as systems": True, "Import": False}),
        ("caption,rater\n0.wav,rain,Mei", {"Import": True}),
        ("keywords,license\n0.wav,rain,CC0", {"Import": True}),
    ],
)
def test_add_data_suggests_no_author_that_a_file_does_not_name(
    admin, tmp_path, run_jobs, table, buttons
):
    (file := tmp_path / "a.csv").write_text(f"file_name,{table}")
    preview_import(actor=admin, batch=(batch := upload(admin, tmp_path, file)))
    run_jobs()
    page = html.unescape(client_of(admin).get(batch.get_absolute_url()).text)
    found = re.findall(r"<button([^>]*)>((?:Import|Add as)[^<]*)", page)
    assert {label: "primary" in attributes for attributes, label in found} == buttons


def test_a_tab_with_an_older_plan_is_told_so_and_changes_nothing(admin, tmp_path, run_jobs):
    batch, client = upload(admin, tmp_path, *write_systems(tmp_path, 3)), client_of(admin)
    url = client.post(reverse("comparing:preview", args=["ward", batch.pk])).url
    run_jobs()
    older = as_shown(client.get(url))
    client.post(url, older | {"clips": 2})
    run_jobs()
    page = client.post(url, older | {"start": "study"}, follow=True).text
    assert ("in another tab" in page, "Clips: 2." in page, run_jobs()) == (True, True, [])


@pytest.mark.slow
def test_an_unclear_file_is_asked_about_and_only_a_seen_plan_opens(admin, tmp_path, run_jobs):
    header = ("file_name", "first", "second")
    unclear = write_captions(tmp_path / "x.csv", "one {} is here|two {} are there", 3, header)
    files = [write_systems(tmp_path, 3)[0], unclear, write_references(tmp_path, 3)]
    batch, client = upload(admin, tmp_path, *files), client_of(admin)
    url = client.post(reverse("comparing:preview", args=["ward", batch.pk])).url
    run_jobs()
    page = client.get(url)
    assert ("x.csv needs an answer" in page.text, "Open the study" in page.text) == (True, False)
    roles = [value for name, value in as_shown(page).items() if name.endswith("-is")]
    assert roles == ["system", "references", "system"]

    answers = {"first": "", "second": "caption"}
    sent = {
        name: answers.get(name.rpartition("-role-")[2], own) for name, own in as_shown(page).items()
    }
    client.post(url, sent | {"clips": 2, "start": "study"})
    run_jobs()
    page = client.get(url)
    assert ("Clips: 2." in page.text, Study.objects.count()) == (True, 0)
    client.post(url, as_shown(page) | {"clips": 2, "start": "study"})
    run_jobs()
    study = Study.objects.get()
    assert client.get(url).url == study.get_absolute_url()
    assert (study.clips.count(), admin.project.captions.count()) == (2, 6)
    assert study.systems.get(name="x").captions.filter(text__startswith="two").count() == 3


@pytest.mark.slow
def test_from_an_empty_site_to_a_vote_in_three_submissions_and_on_to_a_report(
    live_server, new_page, run_jobs, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path / "media"
    files = [*write_recordings(tmp_path / "audio", 4).iterdir(), *write_systems(tmp_path, 4)]
    admin, listener = new_page(base_url=live_server.url), new_page()
    admin.goto(issue_set_up_link())
    admin.get_by_label("Your name").fill("Ada")
    admin.get_by_label("Password").fill("a long password")
    admin.keyboard.press("Enter")
    admin.locator(f"a[href='{reverse('compare')}']").first.click()

    forms = []
    for page in (admin, listener):
        page.on(
            "request",
            lambda r: r.method == "POST" and r.is_navigation_request() and forms.append(r),
        )
    admin.locator("[name=files]").set_input_files(files)  # The first submission.
    expect(admin.locator(".job[data-live]")).to_be_visible()
    run_jobs()
    expect(admin.locator(".verdict")).to_contain_text("6 listeners")
    assert serious_faults(admin) == []
    admin.get_by_role("button", name="Open the study").click()
    expect(admin.locator(".job[data-live]")).to_be_visible()
    run_jobs()
    listener.goto(admin.get_by_label("Send this link").input_value())
    listener.get_by_label("Your name").fill("Mei")
    listener.keyboard.press("Enter")
    expect(listener.locator("#captions button").first).to_be_visible()
    assert len(forms) == 2  # The second and the third.

    listener.wait_for_timeout(600)  # The clip plays.
    with listener.expect_response(lambda r: urlsplit(r.url).path.endswith("/ratings/")):
        listener.locator("#captions button").first.click()
    expect(admin.get_by_text("Mei #1 · 1")).to_be_visible()  # Without a reload.
    assert serious_faults(admin) == []

    admin.get_by_role("link", name="Close the study").click()
    admin.get_by_role("button", name="Close the study").click()
    expect(admin.locator(".job[data-live]")).to_be_visible()
    run_jobs()
    admin.get_by_role("button", name="Write a report").click()
    expect(admin.locator(".job[data-live]")).to_be_visible()
    run_jobs()
    report = admin.request.get(
        reverse("reports:page", args=["comparison", Report.objects.get().pk])
    )
    assert "shared link" in report.text()
    assert "human" not in report.text().lower()
