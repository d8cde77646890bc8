import pytest
from django.core.files.storage import default_storage

from captioning.snapshots.freezing import take_snapshot
from captioning.training.jobs import resume_or_start_run, start_run, stopped_run
from earmark.errors import InputError
from ml.training.recipe import Recipe
from projects.files import stored_names
from projects.jobs.attempts import JobAttempt
from projects.jobs.kinds import cancel_job
from projects.models import Job, Member
from tests.factories import api_of, client_of, make_caption, make_clip
from tests.ml import sounds

API = "/api/v1/projects/ward"


def test_a_finished_run_is_a_system_that_captions_each_sound_rightly(run, admin):
    generated = {row.clip.name: row.text for row in run.system.captions.all()}
    assert generated == {f"{kind}0.wav": text for kind, text in sounds.CAPTIONS.items()}
    assert run.system.name == "attention-tiny-whisper-en"
    assert run.provenance["data_digest"] == run.snapshot.digest
    assert run.provenance["clips"] == 9
    assert not default_storage.exists(f"{run.folder}/checkpoint.safetensors")

    page = client_of(admin).get(run.get_absolute_url()).text
    assert "learnt from 18 captions of 9 clips" in page
    assert "steam hisses" in page
    assert "Loss by epoch" in page
    assert run.features not in page  # The encoder's place on the server.


def test_a_run_does_not_call_a_machines_references_human(admin, clips, run_jobs):
    admin.project.captions.update(origin="translated")
    run = start_run(actor=admin, recipe=Recipe.of("gru", epochs=1))
    run_jobs()
    (scores,) = client_of(admin).get(run.get_absolute_url()).context["tables"]
    assert scores.table.rows[0][0] == "References"


def test_a_job_that_is_run_again_after_its_work_doubles_nothing(run, run_jobs):
    Job.objects.filter(pk=run.job_id).update(state=Job.State.QUEUED)
    run_jobs()
    assert run.project.systems.count() == 1
    assert run.history.count() == 8


def test_the_form_starts_the_gru_and_no_dev_caption_reaches_it(admin, clips, run_jobs):
    make_caption(clips[0], "xylophone")
    form = {"features": "fbank64", "language": "en", "epochs": 1}
    response = client_of(admin).post("/p/ward/runs/", form)
    run_jobs()
    run = admin.project.runs.get()
    assert response.url == run.get_absolute_url()
    assert (run.model, run.system.captions.count()) == ("gru", 3)
    with default_storage.open(f"{run.folder}/model/model.json") as file:
        manifest = file.read()
    assert b"whistles" in manifest
    assert b"xylophone" not in manifest


def test_a_cancelled_run_goes_on_from_its_last_epoch(admin, clips, encoder):
    def start():
        recipe = Recipe.of("attention", encoder, epochs=3)
        return resume_or_start_run(actor=operator, recipe=recipe, snapshot=None, language="")

    def cancel_after_two_epochs(stage, done, total):
        if run.history.count() == 2:
            cancel_job(actor=admin, job=run.job)
            raise KeyboardInterrupt

    operator, steps = Member.operator(admin.project), []
    run = start()
    with pytest.raises(KeyboardInterrupt):
        JobAttempt.claim(run.job_id).run(cancel_after_two_epochs)
    make_caption(clips[-1], "a new caption")
    assert stopped_run(start()) == run
    admin.project.captions.filter(text="a new caption").delete()
    assert start() == run
    JobAttempt.claim(run.job_id).run(
        lambda stage, done, total: steps.append(done / total) if stage == "Training" else None
    )
    run.refresh_from_db()
    assert steps[0] == 2 / 3
    assert run.provenance["epochs_run"] == 3
    assert start() != run


@pytest.mark.slow
def test_the_experiment_trains_both_features_in_each_language(admin, clips, run_jobs):
    for clip in clips:
        make_caption(clip, "有声音", language="zh")
        make_caption(clip, "能听到声音", language="zh")
    assert api_of(admin).post(f"{API}/experiments/", {"epochs": 1}).status_code == 202
    client = client_of(admin)
    assert "data-live" in client.get("/p/ward/runs/experiments/1/table/").text

    JobAttempt.claim(admin.project.runs.last().job_id).run()
    make_caption(clips[5], "a caption that came too late")
    run_jobs()
    systems = admin.project.systems.all()
    assert [system.name for system in systems] == [
        "gru-lms128-en", "gru-fbank64-en", "gru-lms128-zh", "gru-fbank64-zh",
    ]  # fmt: skip
    assert len({system.snapshot for system in systems}) == 1
    page = client.get("/p/ward/runs/experiments/1/")
    assert "data-live" not in page.text
    for language, each in zip(("en", "zh"), page.context["tables"], strict=True):
        references, *rows = [row[0].split(" · ")[-1] for row in each.table.rows]
        assert references in ("Human", "References")  # The latter if a model repeats most of them.
        assert rows == [f"gru-lms128-{language}", f"gru-fbank64-{language}", "Deaf baseline"]


def test_runs_compare_side_by_side(run, admin, run_jobs):
    other = start_run(actor=admin, recipe=Recipe.of("gru", epochs=1))
    run_jobs()
    client = client_of(admin)
    page = client.get("/p/ward/runs/compare/", {"run": [run.pk, other.pk, "x"]})
    assert page.context["samples"][0]["captions"] == [
        "steam hisses",
        admin.project.systems.last().captions.get(clip__name="hiss0.wav").text,
    ]
    assert "Tick from 2" in client.get("/p/ward/runs/compare/", {"run": run.pk}).text


def test_captions_without_audio_are_refused_at_once(admin):
    make_clip(admin.project, media=False, captions=["rain"])
    make_clip(admin.project)
    page = client_of(admin).post("/p/ward/runs/", {"features": "lms128", "language": "en"})
    assert "no clip has both audio and a caption" in page.text
    with pytest.raises(InputError, match="no clip has both audio and a caption"):
        start_run(actor=admin, recipe=Recipe.of(), snapshot=take_snapshot(actor=admin))
    assert not admin.project.runs.exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"features": "some/folder"}, "Choose features from"),
        ({"language": "fr"}, "caption in fr"),
        ({"snapshot": 7}, "no snapshot 7"),
        ({"dev_split": "train"}, "split that it learns from"),
        ({"model": "attention", "features": "lms128"}, "is for the GRU"),
    ],
)
def test_the_api_names_what_is_wrong(admin, body, cause):
    make_clip(admin.project, captions=["a tone"])
    response = api_of(admin).post(f"{API}/runs/", body, content_type="application/json")
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_run_on_a_split_that_is_not_there_fails_and_lists_the_splits(admin, clips, run_jobs):
    body = {"model": "gru", "train_split": "development"}
    api = api_of(admin)
    number = api.post(f"{API}/runs/", body, content_type="application/json").json()["id"]
    run_jobs(may_fail=True)
    assert "splits are: dev, train" in api.get(f"{API}/runs/{number}/").json()["job"]["error"]


def test_deleting_a_run_removes_its_files_and_keeps_its_system(
    run, admin, django_capture_on_commit_callbacks
):
    assert list(stored_names(run.folder))
    with django_capture_on_commit_callbacks(execute=True):
        assert api_of(admin).delete(f"{API}/runs/{run.pk}/").status_code == 204
    assert not list(stored_names(run.folder))
    assert admin.project.systems.exists()
