"""The paper's own labels, through import and `earmark stats`."""

import json

import pytest
from click.testing import CliRunner

from annotation.importing.pipeline import import_paths
from projects.models import Member
from tests.factories import make_project
from tests.shared import shared
from webapp.commands.dataset import stats


@pytest.fixture
def hospital(project):
    return Member.operator(make_project("hospital", "zh"))


def figures(*options):
    return json.loads(CliRunner().invoke(stats, ["hospital", *options, "--json"]).stdout)


@pytest.mark.slow
def test_the_papers_split_gives_table_3(hospital):
    for split in ("train", "dev"):
        import_paths(actor=hospital, paths=[shared(f"hospital/{split}_cn.json")])
    splits = figures("--tokenizer", "given")["splits"]
    columns = ("clips", "mean_tokens", "max_tokens", "min_tokens")
    assert [splits["train"][column] for column in columns] == [3337, 11.14, 48, 1]
    assert [splits["dev"][column] for column in columns] == [371, 11.2, 54, 1]
    assert (splits["dev"]["vocabulary"], splits["dev"]["distinct_sentences"]) == (1235, 1060)


@pytest.mark.slow
def test_the_raw_answers_give_tables_1_and_2(hospital):
    import_paths(actor=hospital, paths=[shared("hospital/hospital_cn_all.csv")])
    found = figures()
    tags = {question: [row["tag"] for row in rows] for question, rows in found["tags"].items()}
    assert (found["clips"], found["captions"]) == (3709, 11120)
    assert {"对话声", "脚步声", "后期制作声", "音乐声"} <= set(tags["sounds"][:15])
    assert "人的对话声" not in tags["sounds"]
    assert {"医生", "病人", "人", "护士"} <= set(tags["sources"][:5])
    assert tags["location"][:3] == ["医院", "病房", "手术室"]
