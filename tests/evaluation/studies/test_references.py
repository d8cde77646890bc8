"""A study takes references where there are any, and never calls a machine's captions human."""

import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils.html import strip_tags

from captioning.models import System, SystemCaption
from captioning.systems import add_system
from earmark.progress import no_progress
from evaluation.models import Item, Report
from evaluation.scoring.leaderboards import score_snapshot
from evaluation.scoring.uploads import upload_system
from evaluation.studies.analysing import update_analysis
from evaluation.studies.records import ratings_csv
from evaluation.studies.report import study_section
from projects.models import Clip
from tests.audio_service import audio_service  # noqa: F401
from tests.evaluation.scoring.boards import body
from tests.evaluation.studies.judging import SOUNDS, make_evaluators, make_study, work_through
from tests.factories import api_of, client_of, make_caption, make_clip


@pytest.fixture
def clips(project):
    first = make_clip(project, "0.wav")
    sound = {name: getattr(first, name) for name in ("audio", "original", "duration")}
    return [
        first,
        *(
            make_clip(project, f"{n}.wav", media=False, content_hash=f"{n:064}", **sound)
            for n in (1, 2, 3)
        ),
    ]


def system_of(admin, clips, name="gru"):
    captions = [
        SystemCaption(clip=clip, text=f"some {sound}")
        for clip, sound in zip(clips, SOUNDS, strict=False)
    ]
    return add_system(actor=admin, system=System(name=name), captions=captions, score=False)


def sources_of(study):
    return set(Item.objects.filter(study_clip__study=study).values_list("system", flat=True))


def test_it_takes_the_references_that_there_are_and_makes_no_split(admin, clips):
    system = system_of(admin, clips)
    make_caption(clips[1], "a machine's guess", origin="generated")
    bare = make_study(admin, [system])
    assert (bare.references_shown, sources_of(bare)) == (0, {"gru"})

    make_caption(clips[0], "a dog is barking")
    study = make_study(admin, [system])
    assert (study.clips.count(), sources_of(study)) == (4, {"gru", "human"})
    assert make_study(admin, [system], kind="pairs").clips.get().clip == clips[0]
    assert not Clip.objects.exclude(split="").exists()


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("a translated {}", {"origin": "translated"}),
        ("A drafted {}.", {"draft": "a drafted {}", "drafted_by": "another"}),
        ("Some {}.", {}),  # The system's own file.
    ],
)
def test_references_that_a_machine_wrote_are_not_called_human(admin, clips, text, fields):
    for clip, sound in zip(clips, SOUNDS, strict=False):
        own = {name: value.format(sound) for name, value in fields.items()}
        make_caption(clip, text.format(sound), **own)
    study = make_study(admin, [system_of(admin, clips)])
    assert (sources_of(study), study.machine_references) == ({"gru", "machine-references"}, 4)


def test_an_edited_draft_and_one_chance_match_stay_human(admin, clips):
    make_caption(clips[0], "some dog barks")
    for clip in clips[1:]:
        make_caption(clip, "rain falls hard", draft="rain falls", drafted_by="another")
    assert sources_of(make_study(admin, [system_of(admin, clips)])) == {"gru", "human"}


def scored_system(admin, name):
    rows = [f"{n}.wav,{name} {'very ' * n}{SOUNDS[n]},0.{n + len(name)}" for n in range(4)]
    text = "\n".join(["file_name,caption_predicted,clap", *rows])
    return upload_system(actor=admin, file=SimpleUploadedFile(f"{name}.csv", text.encode()))[0]


def everything_said(admin, study, run_jobs):
    """The text of its page, its ratings, and its report with every file."""
    for evaluator in make_evaluators(admin.project, 2):
        work_through(evaluator)
    api_of(admin).post(reverse("api:reports", args=["ward"]), {"study": study.pk})
    run_jobs()
    client, key = client_of(admin), ["ward", Report.objects.get().pk]
    pages = [
        client.get(study.get_absolute_url()).text,
        body(client.get(reverse("reports:page", args=key))).decode(),
    ]
    archive = zipfile.ZipFile(io.BytesIO(body(client.get(reverse("reports:tables", args=key)))))
    study.refresh_from_db()
    return {
        **{n: strip_tags(page[page.index("<main") :]) for n, page in enumerate(pages)},
        **{name: archive.read(name).decode() for name in archive.namelist()},
        "ratings": body(ratings_csv(study)).decode(),
        "methods": study_section(study)["methods"],
    }


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pairs", "scale", "errors"])
def test_without_references_it_names_no_people(admin, clips, run_jobs, kind):
    systems = [scored_system(admin, name) for name in ("gru", "qwen")]
    if kind == "scale":  # So that one report is written without a leaderboard.
        systems[0].entries.get().snapshot.delete()
    study = make_study(admin, systems, kind=kind, evaluators_per_clip=2)
    said = everything_said(admin, study, run_jobs)
    assert ("scores.csv" in said) == (kind != "scale")
    assert "qwen" in said[1]
    assert "clap" in said[f"study-{study.pk}/study-metrics.csv"]
    for name, text in said.items():
        assert not re.findall(r".{0,40}(?:human|people|person).{0,40}", text, re.I), name


@pytest.mark.slow
def test_a_machines_references_are_human_nowhere(admin, clips, run_jobs, monkeypatch):
    monkeypatch.setenv("EARMARK_METRICS", "rouge_l")
    for clip, sound in zip(clips, SOUNDS, strict=False):
        for text in (f"a {sound}", f"the {sound} again"):
            make_caption(clip, text, origin="translated")
    study = make_study(admin, [scored_system(admin, "gru")], evaluators_per_clip=2)
    said = everything_said(admin, study, run_jobs)
    assert "that a machine wrote or translated" in said["methods"]
    assert "scores.csv" in said
    for name, text in said.items():
        assert not re.findall(r".{0,40}(?:human|people).{0,40}", text, re.I), name


@pytest.mark.slow
def test_the_audio_judge_needs_no_references(admin, clips, run_jobs, audio_service):  # noqa: F811
    systems = [scored_system(admin, name) for name in ("gru", "qwen")]
    audio_service.caption = lambda request: f'{{"score": {90 if "qwen" in request.prompt else 20}}}'
    leaderboard = score_snapshot(actor=admin, metrics=["bleu", "judge_audio"])
    run_jobs()
    leaderboard.refresh_from_db()
    best = leaderboard.comparison.systems[0]
    assert (best.name, best.scores["judge_audio"]) == ("qwen", pytest.approx(0.9))
    assert client_of(admin).get(leaderboard.get_absolute_url()).status_code == 200

    study = make_study(admin, systems, evaluators_per_clip=1)
    work_through(*make_evaluators(admin.project, 1))
    update_analysis(study, no_progress)
    assert study.analysis["metrics"]["columns"]["judge_audio"]["per_caption"]["count"] == 8
