"""Systems belong to the project, and a leaderboard freezes what it needs by itself."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from captioning.models import Snapshot
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from evaluation.models import Leaderboard
from evaluation.scoring.leaderboards import remove_system, score_snapshot, score_systems
from evaluation.scoring.uploads import upload_system
from tests.earmark.metrics.captions import REFERENCES
from tests.evaluation.scoring.boards import EARS, PARROT, captions_file
from tests.factories import api_of, client_of, make_clip


@pytest.fixture(autouse=True)
def word_metrics(monkeypatch):
    monkeypatch.setenv("EARMARK_METRICS", "rouge_l")


def make_clips(project, with_references=True):
    for clip, references in REFERENCES.items():
        captions = [each.text for each in references] if with_references else []
        make_clip(project, f"{clip}.wav", media=False, captions=captions)


def add(admin, name, captions):
    return upload_system(actor=admin, file=captions_file(captions), name=name)[0]


def scored_file(name, score):
    rows = [f"{clip},{text},{score + n / 100}" for n, (clip, text) in enumerate(EARS.items())]
    return SimpleUploadedFile(name, "\n".join(["file_name,caption_predicted,clap", *rows]).encode())


def test_its_clips_stay_fixed_and_a_missing_caption_scores_zero(project, admin, run_jobs):
    make_clips(project)
    skipped, *kept = EARS
    add(admin, "most", {clip: EARS[clip] for clip in kept})
    make_clip(project, "late.wav", media=False, captions=["rain falls"] * 2)
    project.captions.update(text="changed", words="changed")
    add(admin, "all", EARS | {"late.wav": "rain falls"})
    run_jobs()

    leaderboard = Leaderboard.objects.get()
    result = leaderboard.comparison
    assert leaderboard.is_current
    assert result.clips == sorted(EARS)
    most, every = (leaderboard.scores.get(row=f"system:{n}").per_clip for n in ("most", "all"))
    assert most.pop(result.clips.index(skipped)) == 0 < every.pop(result.clips.index(skipped))
    assert most == every
    assert not project.snapshots.exists()
    assert not project.clips.exclude(split="").exists()
    assert take_snapshot(actor=admin).number == 1


def test_other_clips_get_another_leaderboard_and_equal_data_the_same(project, admin):
    make_clips(project)
    project.clips.update(split="test")
    make_clip(project, "t.wav", media=False, captions=["a dog barks"] * 2, split="train")
    ears, other = add(admin, "ears", EARS), add(admin, "other", {"t.wav": "a dog"})
    newer, older = Leaderboard.objects.all()
    assert ([*older.systems], [*newer.systems]) == ([ears], [other])
    assert score_systems(actor=admin, systems=[ears, add(admin, "parrot", PARROT)]) == older

    remove_system(actor=admin, system=other)
    assert Snapshot.with_unnumbered.get() == older.snapshot


def test_a_system_joins_a_snapshots_leaderboard_and_outlives_it(project, admin):
    make_clips(project)
    project.clips.update(split="dev")
    snapshot = take_snapshot(actor=admin)
    own = upload_system(actor=admin, snapshot=snapshot, file=captions_file(PARROT))[0]
    guest = add(admin, "guest", EARS)
    assert [*Leaderboard.objects.get().systems] == [own, guest]
    snapshot.delete()
    assert [*score_snapshot(actor=admin).systems] == [own, guest]


def test_uploaded_scores_need_no_references(project, admin, run_jobs):
    make_clips(project, with_references=False)
    api, systems = api_of(admin), f"/api/v1/projects/{project.slug}/systems/"
    plain = api.post(systems, {"file": captions_file(EARS)}, format="multipart")
    assert (plain.status_code, plain.json()["job"]) == (201, None)
    with pytest.raises(InputError, match="no references"):
        score_snapshot(actor=admin)
    assert api.delete(f"{systems}{plain.json()['system']['id']}/").status_code == 204

    for name, score in {"low.csv": 0.1, "high.csv": 0.5}.items():
        assert api.post(systems, {"file": scored_file(name, score)}, format="multipart").json()[
            "job"
        ]
    run_jobs()
    leaderboard = Leaderboard.objects.get()
    gap = leaderboard.comparison.gap("system:high", "system:low", "clap")
    assert gap.difference == pytest.approx(0.4)
    for page in ("", "clips/"):
        text = client_of(admin).get(leaderboard.get_absolute_url() + page).text
        main = text[text.index("<main") :].lower()
        assert "high" in main
        assert not [word for word in ("human", "people", "deaf") if word in main]


def test_the_forms_need_no_snapshot(project, admin, run_jobs):
    make_clips(project)
    client, scores = client_of(admin), f"{project.get_absolute_url()}scores/"
    client.post(f"{scores}systems/new/", {"file": captions_file(EARS)})
    first = Leaderboard.objects.get()
    make_clip(project, "late.wav", media=False, captions=["rain falls"] * 2)
    settings = {"tokenizer": "word", "metrics": ["bleu"]}
    assert client.post(f"{scores}{first.pk}/settings/", settings).url == first.get_absolute_url()
    client.post(f"{scores}{first.pk}/settings/", settings | {"is_renewed": "on"})
    newer = Leaderboard.objects.exclude(pk=first.pk).get()
    assert newer.snapshot.splits == {"": len(EARS) + 1}
    assert client.post(f"{scores}new/", settings).url == newer.get_absolute_url()
    client.post(f"{scores}{newer.pk}/delete/", {"confirm": ""})
    assert Snapshot.with_unnumbered.get() == first.snapshot
