"""Every form that takes a table has the same chooser of columns. All data is generated."""

from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from annotation.importing import actions
from tests.annotation.importing.batches import captions_of, put
from tests.evaluation.scoring.boards import EARS, make_leaderboard
from tests.factories import client_of, make_clip

pytestmark = pytest.mark.browser


def upload(page, url, button, path):
    page.goto(url)
    page.set_input_files("input[name=file]", path)
    page.get_by_role("button", name=button, exact=True).click()


def rows(header, *lines):
    return "\n".join([header, *lines])


@pytest.mark.slow
def test_a_systems_rival_columns_are_chosen_without_sending_the_file_again(
    admin, project, page_of, tmp_path, settings
):
    make_leaderboard(admin)
    lines = (f"{clip},{text},{text} again" for clip, text in EARS.items())
    put(tmp_path, {"two.csv": rows('file_name,greedy,"beam = ""5"""', *lines)})
    page = page_of(admin)
    upload(page, "/p/ward/scores/systems/new/", "Add and score", tmp_path / "two.csv")
    expect(page.get_by_role("row", name="beam")).to_contain_text(" again")
    assert "--" not in page.locator("main").inner_text()

    page.get_by_role("button", name="Add and score").click()  # That is no answer.
    page.get_by_label("beam").select_option("caption")
    page.get_by_role("button", name="Add and score").click()
    expect(page.get_by_text("Columns left out: greedy")).to_be_visible()
    assert all(row.text.endswith(" again") for row in project.systems.get().captions.all())
    assert not list(settings.MEDIA_ROOT.rglob("waiting/*"))


def test_drafts_are_taken_from_one_of_a_files_systems(admin, project, page_of, tmp_path):
    make_clip(project, "a.wav")
    table = rows("file_name,system,caption", "a.wav,big,A dog barks", "a.wav,small,A cat mews")
    page = page_of(admin)
    upload(page, "/p/ward/drafts/", "Add the drafts", put(tmp_path, {"d.csv": table}) / "d.csv")
    page.get_by_role("checkbox", name="small").check()
    page.get_by_role("button", name="Add the drafts").click()
    expect(page.get_by_text("Drafts added: 1.")).to_be_visible()
    assert project.drafts.get().text == "A cat mews"


def test_a_merge_tables_columns_can_be_changed_before_it_is_read(admin, project, page_of, tmp_path):
    put(tmp_path, {"m.csv": rows("question,tag,into,better", "sounds,walking,steps,footstep")})
    page = page_of(admin)
    upload(page, "/p/ward/tags/merges/", "Choose the columns…", tmp_path / "m.csv")
    page.get_by_label("better").select_option("into")
    assert not project.tag_merges.exists()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Merges imported: 1.")).to_be_visible()
    assert project.tag_merges.get().into == "footstep"


@pytest.mark.slow
def test_an_import_waits_for_an_answer_about_each_file(admin, project, page_of, run_jobs, tmp_path):
    def press(button):
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_text("No worker is running")).to_be_visible()
        run_jobs(may_fail=True)
        page.reload()

    labels = rows("file_name,model,caption", "a.wav,human,Rain falls", "a.wav,gru,A dog barks")
    put(tmp_path / "in", {"a.wav": 0.1, "labels.csv": labels, "gear.csv": "item,price\nmic,9\n"})
    batch = actions.create_import(actor=admin)
    for path in (tmp_path / "in").iterdir():
        with path.open("rb") as content:
            actions.add_file(actor=admin, batch=batch, path=path.name, content=content, size=9)
    actions.start_import(actor=admin, batch=batch)
    [job] = run_jobs(may_fail=True)
    assert "needs an answer first" in job.error and not project.clips.exists()
    again = client_of(admin).post(batch.get_absolute_url(), {"start": ""}).text
    assert "needs an answer first" in again and "--column" not in again and run_jobs() == []

    page = page_of(admin)
    page.goto(batch.get_absolute_url())
    page.get_by_role("checkbox", name="human").check()
    press("Import as people's captions")
    assert not project.clips.exists()
    page.locator("details", has_text="gear.csv").get_by_label("Leave this file out").check()
    press("Import as people's captions")
    assert captions_of(project) == [("a.wav", "en", "Rain falls")]
    expect(page.get_by_text("rows left out by their model: 1 of 2")).to_be_visible()


def test_two_tabs_with_the_same_file_each_keep_it(admin, project):
    make_clip(project, "a.wav")
    client, url = client_of(admin), "/p/ward/drafts/"
    table = rows("file_name,greedy,beam", "a.wav,A dog barks,A cat mews").encode()
    files = [SimpleUploadedFile("d.csv", table) for _ in range(2)]
    pages = [client.post(url, {"upload": "", "file": file}) for file in files]
    for page, heading in zip(pages, ["greedy", "beam"], strict=True):
        answer = {"kept": page.context["kept"], f"columns-role-{heading}": "caption"}
        assert client.post(url, {"upload": "", **answer}).status_code == 302


def test_an_answer_from_an_outdated_preview_does_not_start_the_import(admin):
    batch = actions.create_import(actor=admin)
    actions.add_file(actor=admin, batch=batch, path="a.csv", content=BytesIO(b"x"), size=1)
    answer = {"start": "", "file-1-role-Notes": "caption"}
    assert "on another page" in client_of(admin).post(batch.get_absolute_url(), answer).text
    batch.refresh_from_db()
    assert batch.state == "draft"
