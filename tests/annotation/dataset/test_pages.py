import csv
import html
import re
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from annotation.dataset.selection import select
from captioning.snapshots.freezing import take_snapshot
from tests.factories import api_of, client_of, make_caption, make_clip
from webapp.commands.dataset import stats

PAGE, API = "/p/ward/dataset/", "/api/v1/projects/ward/"


def table(response):
    return list(csv.reader(response.getvalue().decode("utf-8-sig").splitlines()))


def test_an_empty_project_says_what_to_do(admin):
    client = client_of(admin)
    assert "Nothing to describe yet" in client.get(PAGE).text
    assert "No tags yet" in client.get("/p/ward/tags/").text


def test_a_snapshots_figures_stay_as_they_were(answered, admin):
    take_snapshot(actor=admin)
    make_clip(answered, media=False, captions=["One more"])
    client = client_of(admin)
    assert "7 captions in English" in client.get(PAGE).text
    assert "6 captions in English" in client.get(PAGE, {"snapshot": 1}).text


@pytest.mark.parametrize(
    ("table", "change"),
    [
        ("captions", {"answers": {"sounds": "thunder"}}),
        ("captions", {"given_tokens": ["one"]}),
        ("captions", {"state": "rejected"}),
        ("clips", {"split": "test"}),
        ("clips", {"duration": 1}),
        ("scenes", {"name": "road"}),
    ],
)
def test_figures_are_kept_until_the_data_changes(answered, table, change):
    selection = select(answered, tokenizer="given")
    before = selection.describe()
    assert selection.describe() is before
    getattr(answered, table).update(**change)
    assert selection.describe() != before


def test_each_tag_leads_to_its_clips_within_the_filters(answered, admin):
    client = client_of(admin)
    link = re.search(r'href="([^"]+tag=car)"', client.get(PAGE, {"scene": "street"}).text)
    clips = client.get(html.unescape(link[1])).text
    assert re.findall(r"\d\.wav", clips) == ["4.wav"]


def test_every_table_and_chart_downloads(answered, admin):
    make_caption(answered.clips.first(), "<b>", answers={"sounds": "50% $x_1$ <script>"})
    client = client_of(admin)
    page = client.get(PAGE).text
    assert "<script>" not in page
    files = {url: client.get(url) for url in re.findall(r'href="([^"]+/dataset/[^"]+\.\w+)"', page)}
    files = {url.rpartition("/")[2]: response for url, response in files.items()}

    assert table(files["splits.csv"])[2][:5] == ["dev", "2", "2", "2", "0.3333"]
    assert table(files["lengths.csv"])[-1] == ["3", "4", "2", "6"]
    assert table(files["vocabulary.csv"])[1] == ["sound", "6"]
    assert table(files["unseen.csv"])[1:] == [["dev", "4", "1"], ["dev", "5", "1"]]
    assert ["'=a1", "1", "0.1", "'=a1"] in table(files["sounds.csv"])
    assert "50% $x_1$ <script>" in ElementTree.fromstring(files["sounds.svg"].getvalue()).itertext()
    assert "dev" in ElementTree.fromstring(files["lengths.svg"].getvalue()).itertext()


def test_the_api_narrows_by_scene_split_and_language(answered, admin):
    make_caption(answered.clips.first(), "脚步声", language="zh")
    api = api_of(admin)
    for query, captions in [("", 6), ("scene=street", 2), ("split=train", 4), ("language=zh", 1)]:
        assert api.get(f"{API}statistics/?{query}").json()["captions"] == captions
    tagged = api.get(f"{API}tagged-clips/", {"question": "sounds", "tag": "Cars"}).json()
    assert [clip["name"] for clip in tagged["results"]] == ["3.wav", "4.wav"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("split=test", "The splits are: dev, train"),
        ("scene=ward", "The scenes are: street"),
        ("language=fr", "The languages are: en"),
        ("snapshot=3", "no snapshot 3"),
    ],
)
def test_a_filter_that_fits_nothing_is_explained(answered, admin, query, cause):
    refusal = api_of(admin).get(f"{API}statistics/?{query}")
    assert refusal.status_code == 400
    assert cause in refusal.json()["detail"]


def test_the_command_prints_tables(answered):
    output = CliRunner().invoke(stats, ["ward"]).stdout
    assert re.search(r"train +4 +0.6667 +4 +3.0", output)
    assert re.search(r"car +2 +22.22%", output)
