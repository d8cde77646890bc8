"""A system is scored against references that it drafted only if the admin insists."""

import pytest
from django.core.files.storage import default_storage

import earmark
from annotation.exporting.writing import Dataset
from annotation.models import Export
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from earmark.scoring.references import count_drafted
from evaluation.reports.actions import start_report
from evaluation.scoring.leaderboards import leaderboards_of, remove_system, score_snapshot
from tests.evaluation.scoring.boards import add
from tests.evaluation.studies.judging import make_study
from tests.factories import client_of, make_caption, make_clip

SOUNDS = ["dog barks", "bell rings", "door creaks"]
DRAFTS = {f"{sound}.wav": f"one distant {sound} very softly" for sound in SOUNDS}
OTHERS = {f"{sound}.wav": f"a {sound}" for sound in SOUNDS}


@pytest.fixture(autouse=True)
def few_metrics(monkeypatch):
    monkeypatch.setattr("evaluation.scoring.leaderboards.default_metrics", lambda: ["rouge_l"])


def make_snapshot(admin, blind=True, media=False):
    """Each clip has its draft as a reference twice, and one written blind."""
    for name, draft in DRAFTS.items():
        clip = make_clip(admin.project, name, media=media, split="dev")
        for _ in range(2):
            make_caption(clip, draft, draft=draft, drafted_by="qwen")
        if blind:
            make_caption(clip, f"the {name[:-4]} outside")
    return take_snapshot(actor=admin)


def scores(project):
    """By the leaderboards' references, each system's ROUGE-L."""
    return {
        board.references: {row.name: row.scores["rouge_l"] for row in board.comparison.systems}
        for board in leaderboards_of(project)
    }


def test_a_drafter_is_scored_only_against_blind_references(project, admin, run_jobs):
    assert make_snapshot(admin).drafted_captions == {"dev": 6}
    add(admin, "other", OTHERS)
    run_jobs()
    before = scores(project)["all"]
    drafter = add(admin, "renamed", DRAFTS)
    run_jobs()
    assert scores(project)["all"] == before
    assert scores(project)["undrafted"].keys() == {"other", "renamed"}
    assert scores(project)["undrafted"]["renamed"] < 0.5

    client, (every, blind) = client_of(admin), leaderboards_of(project)
    assert (every.is_current, blind.comparison.references) == (True, 3)
    page = client.get(f"/p/ward/scores/?system={drafter.pk}", follow=True)
    assert "began as drafts by qwen were left out: 6." in page.text
    assert "renamed was not scored here" in client.get(every.get_absolute_url()).text
    shown = client.get(f"{blind.get_absolute_url()}clips/").context["clips"]
    assert [len(clip.references) for clip in shown] == [1, 1, 1]

    remove_system(actor=admin, system=drafter)
    run_jobs()
    assert scores(project)["undrafted"].keys() == {"other"}


def test_if_the_admin_insists_the_leaderboard_and_the_report_say_so(project, admin, run_jobs):
    snapshot = make_snapshot(admin, blind=False)
    add(admin, "qwen", DRAFTS)
    run_jobs()
    assert scores(project) == {"all": {}}

    leaderboard = score_snapshot(actor=admin, snapshot=snapshot, references="insisted")
    run_jobs()
    assert scores(project)["insisted"] == {"qwen": pytest.approx(1)}
    report = start_report(actor=admin, leaderboard=leaderboards_of(project).get(pk=leaderboard.pk))
    run_jobs()
    warning = "qwen was scored against references that it drafted (6), which favours it."
    assert warning in client_of(admin).get(leaderboard.get_absolute_url()).text
    with default_storage.open(report.page_file) as page:
        assert page.read().decode().count(warning) == 2  # At the top, and in the methods.


@pytest.mark.parametrize(
    ("name", "captions", "count"),
    [
        ("Qwen", OTHERS, 3),
        ("renamed", OTHERS | {clip: text.upper() for clip, text in [*DRAFTS.items()][:2]}, 3),
        ("alike by chance", OTHERS | dict([*DRAFTS.items()][:1]), 0),
        ("other", {}, 0),
    ],
)
def test_a_drafter_is_known_by_its_name_or_its_captions(name, captions, count):
    drafts = [(clip, text, "qwen") for clip, text in DRAFTS.items()]
    assert count_drafted(drafts, [name], captions) == count


def test_scoring_an_export_follows_the_same_rule(project, admin, tmp_path):
    make_snapshot(admin)
    path, warnings = tmp_path / "references.csv", []
    path.write_bytes(Dataset(Export(project=project, layout="csv")).one_file())

    def references(captions, **options):
        options |= {"protocol": "coco", "on_warning": warnings.append}
        return earmark.score(captions, path, **options).comparison.references

    assert (references(OTHERS), warnings) == (9, [])
    assert references(DRAFTS) == 3
    assert references(DRAFTS, with_drafted=True) == 9
    assert ["--with-drafted" in str(warning) for warning in warnings] == [True, False]

    project.captions.filter(drafted_by="").delete()
    path.write_bytes(Dataset(Export(project=project, layout="csv")).one_file())
    with pytest.raises(InputError, match="add --with-drafted"):
        references(DRAFTS)


def test_a_study_with_a_drafter_has_only_blind_references(admin):
    make_snapshot(admin, media=True)
    other, drafter = add(admin, "other", OTHERS), add(admin, "qwen", DRAFTS)
    for systems, count in (([other], 3), ([other, drafter], 1)):
        assert {len(clip.references) for clip in make_study(admin, systems).clips.all()} == {count}
    with pytest.raises(InputError, match="needs 3 or more that were written without a draft"):
        make_study(admin, [drafter], references_shown=3, each_score_once=True)
