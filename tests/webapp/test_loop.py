"""The paper's whole study, in Chromium, on the real server and workers and Clotho's recordings."""

import csv
import os
import re

import pytest
from playwright.sync_api import expect

from tests.annotation.rating.pages import write
from tests.services import deployed_site
from tests.shared import shared
from tests.sites import Site

pytestmark = pytest.mark.browser

PATIENCE = 240_000  # Milliseconds, for a job on a busy machine.
CAPTION = "Something rattles, =1+1 <b>times</b>, in a small room."


@pytest.fixture
def running_site(tmp_path):
    """Under `make test-deployed`: gunicorn, S3, and workers that have data folders of their own."""
    if "DATABASE_URL" in os.environ:
        with deployed_site(tmp_path) as site:
            yield site
    else:
        with Site(tmp_path / "home") as site:
            site.serve()
            yield site


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click(timeout=PATIENCE)


def go(page, *links):
    for name in links:
        page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state()  # Its scripts, too.


def downloaded_rows(page, control):
    with page.expect_download() as download:
        control.click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def invited(admin, new_page, role, name):
    go(admin, "Project")
    admin.get_by_label("Role").select_option(label=role)
    press(admin, "Make a link")
    page = new_page()
    page.goto(admin.locator("#secret").input_value())
    page.get_by_label("Your name").fill(name)
    press(page, "Join")
    return page


def clotho_files(folder):
    """The recordings and their labels. Four come with a split, and the rest with none."""
    recordings = sorted(shared("clotho/audio").iterdir())
    with shared("clotho/clotho_captions_evaluation.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    rows = [row for row in rows if row[0] in {path.name for path in recordings}]
    rows = [[*row, "dev" if place < 4 else ""] for place, row in enumerate(rows)]
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*header, "split"], *rows])
    return [*recordings, folder / "labels.csv"]


@pytest.mark.slow
def test_the_whole_loop(running_site, new_page, tmp_path):
    files = clotho_files(tmp_path)

    # 1. A project, and people in it.
    admin = new_page()
    admin.goto(re.search(r"one-time link: (\S+)", running_site.log.read_text())[1])
    admin.get_by_label("Your name").fill("admin")
    admin.get_by_label("Password").fill("a quiet corridor")
    press(admin, "Create the admin")
    admin.get_by_role("link", name="Build a dataset").click()
    admin.get_by_label("Name").fill("Everyday sounds")
    admin.get_by_label("Raters per clip").fill("1")
    press(admin, "Create the project")
    rater = invited(admin, new_page, "Rater", "rater")
    evaluators = [invited(admin, new_page, "Listener", f"evaluator {n}") for n in (1, 2)]

    # 2. Recordings and labels. The page offers to cut them, and they stay whole.
    go(admin, "Clips")
    admin.get_by_role("link", name="Add data").click()
    admin.wait_for_load_state()
    admin.set_input_files("input[name=files]", files)
    expect(admin.get_by_text("12 recordings are longer")).to_be_visible(timeout=PATIENCE)
    press(admin, "Import as people's captions")
    expect(admin.locator(".verdict")).to_contain_text("import is finished", timeout=PATIENCE)

    # 3. A rater hears a clip to its end, answers, and writes a sentence.
    rater.get_by_role("link", name="Write captions").click()
    write(rater, CAPTION)
    for _ in range(3):
        rater.get_by_role("button", name="Faster").click()
    expect(rater.get_by_text("Heard", exact=True)).to_be_visible(timeout=PATIENCE)
    with rater.expect_response("**/annotation/") as saved:
        rater.locator("#caption").press("Enter")
    assert saved.value.status == 201
    rater.close()

    # 4. A snapshot, and Table 3.
    go(admin, "Dataset", "Snapshots")
    press(admin, "Take a snapshot")
    admin.get_by_role("link", name="Snapshot 1").click(timeout=PATIENCE)
    expect(admin.get_by_role("row", name=re.compile(r"^train 8 "))).to_be_visible()
    expect(admin.get_by_role("row", name=re.compile(r"^dev 4 "))).to_be_visible()

    # 5 and 6. The paper's GRU is trained, and scored without being asked.
    go(admin, "Models")
    admin.select_option("[name=features]", "lms128")
    admin.fill("[name=epochs]", "2")
    press(admin, "Start training")
    expect(admin.get_by_role("row", name=re.compile("^Human"))).to_be_visible(timeout=PATIENCE)
    expect(admin.get_by_alt_text("Loss by epoch")).to_be_visible()
    go(admin, "Compare", "Metrics")
    expect(admin.get_by_role("row", name=re.compile("^gru-lms128-en")).first).to_be_visible()
    predicted = downloaded_rows(admin, admin.get_by_role("link", name="Captions as CSV"))

    # 7 and 8. Evaluators score the captions blind, and the study is analysed.
    go(admin, "Studies")
    admin.get_by_role("link", name="New study").first.click()
    admin.get_by_label("Name").fill("Usefulness")
    admin.get_by_label("gru-lms128-en").check()
    admin.get_by_label("Listeners per clip").fill("2")
    admin.get_by_label("Use each score once per clip").check()
    press(admin, "Open the study")
    for evaluator in evaluators:
        evaluator.get_by_role("link", name="Judge captions").click()
        for done in range(4):
            expect(evaluator.locator("#progress")).to_have_js_property("value", done)
            expect(evaluator.locator("fieldset.caption")).to_have_count(4)
            assert not re.search(r"\bgru\b", evaluator.content())
            evaluator.keyboard.type("2413")
            evaluator.keyboard.press("Enter")
        expect(evaluator.get_by_text("That is all for now")).to_be_visible()
    admin.reload()
    expect(admin.locator(".verdict")).to_be_visible(timeout=PATIENCE)
    for statistic in ("t-test", "Fleiss' κ"):
        expect(admin.locator("main")).to_contain_text(statistic)

    # 9. Everything leaves as CSV.
    ratings = downloaded_rows(admin, admin.get_by_role("link", name="Ratings as CSV"))
    go(admin, "Dataset", "Export")
    captions = downloaded_rows(admin, admin.get_by_role("button", name="only the captions"))
    assert len(predicted) == 4
    assert len(ratings) == 4 * 4 * 2
    assert {row["system"] for row in ratings} == {"human", "gru-lms128-en"}
    assert len(captions) == 12 * 5 + 1
    assert CAPTION in [row["caption"] for row in captions]
    assert "Traceback" not in running_site.log.read_text()
