"""Services and commands in a project: trials, systems, and the captioning page."""

import zipfile

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from annotation.privacy import make_private
from captioning.captioners.choices import choose
from captioning.captioners.clips import caption_clips
from captioning.captioners.jobs import start_system
from captioning.models import StoredAnswer
from captioning.snapshots.freezing import take_snapshot
from captioning.systems import training_overlap
from earmark.errors import InputError
from earmark.services.captioners.answers import AnswerCache
from projects.jobs.kinds import cancel_job, resume_job
from projects.models import Job, Member
from tests.accessibility import serious_faults
from tests.audio_service import KEY, LASTING, audio_service, error  # noqa: F401
from tests.factories import api_of, client_of, make_clip, write_tone
from webapp.backups.writing import write_backup
from webapp.cli import main

API, PAGE = "/api/v1/projects/ward/", "/p/ward/captioners/"
PITCHES = range(300, 1100, 100)


@pytest.fixture
def service(audio_service):  # noqa: F811
    return audio_service


@pytest.fixture
def snapshot(admin, project, tmp_path):
    for hertz in PITCHES:
        tone = write_tone(tmp_path / "tone.wav", 0.2, hertz)
        captions = [f"a tone of {hertz} hertz", "a steady tone"]
        make_clip(project, f"{hertz}.wav", media=tone, captions=captions, split="dev")
    return take_snapshot(actor=admin)


def start(admin, snapshot, prompt="", **options):
    choice = choose(admin.project, "listener", prompt=prompt)
    return start_system(actor=admin, choice=choice, snapshot=snapshot, **options)


def test_two_prompts_are_two_scored_systems_that_remember_how_they_were_made(
    admin, snapshot, service, run_jobs
):
    api, service.caption = api_of(admin), lambda r: f"Hm.</think>A tone of {r.hertz} hertz."
    (listed,) = api.get(f"{API}captioners/").json()["results"]
    assert (listed["key"], listed["kind"], listed["host"]) == ("listener", "service", "")
    for prompt in ("", "Be brief."):
        body = {"captioner": "listener", "snapshot": 1, "prompt": prompt}
        assert api.post(f"{API}captioners/systems/", body, "application/json").status_code == 202
    run_jobs()
    first, second = admin.project.systems.all()
    assert (first.name, second.name, second.made_by) == ("listener", "listener (2)", "listener")
    assert dict(second.captions.values_list("clip__name", "text")) == {
        f"{hertz}.wav": f"A tone of {hertz} hertz." for hertz in PITCHES
    }
    assert {request.prompt for request in service.requests} == {listed["prompt"], "Be brief."}
    assert snapshot.leaderboards.get().scores.filter(system=second, value__gt=0).exists()
    page = client_of(admin).get(f"{PAGE}systems/{second.pk}/").text
    for fact in (
        "listener-1.",
        "listener-1-2026",
        "“Be brief.”",
        "reasoning (8)",
        "sample_rate = 16000",
    ):
        assert fact in page
    assert api.get(f"{API}systems/").json()["results"][1]["details"]["prompt"] == "Be brief."
    assert second.created_at.date().isoformat() in page


def test_a_project_without_captions_gets_a_system_and_no_split(admin, project, service, run_jobs):
    make_clip(project, "a.wav")
    service.caption = lambda request: "a tone"
    client_of(admin).post(PAGE, {"captioner": "listener", "language": "en"})
    run_jobs()
    system = project.systems.get()
    assert [*system.captions.values_list("clip__split", "text")] == [("", "a tone")]
    assert client_of(admin).get(f"{PAGE}systems/{system.pk}/").status_code == 200


def test_a_trial_shows_its_cost_and_the_whole_run_does_not_pay_for_it_again(
    admin, snapshot, service, run_jobs
):
    client = client_of(admin)
    form = {"captioner": "listener", "prompt": "<b>Hi</b>", "clips": "1/dev", "language": "en"}
    url = client.post(PAGE, form | {"try": ""}).url
    run_jobs()
    page = client.get(url).text
    assert page.count("A tone of") == len(service.requests) == 5
    assert "about 200 input and 40 output tokens" in page
    assert "&lt;b&gt;Hi&lt;/b&gt;</textarea>" in page
    client.post(PAGE, form)
    run_jobs()
    assert sorted(request.hertz for request in service.requests) == list(PITCHES)


def test_the_api_tries_five_clips_before_there_is_a_snapshot(admin, project, service, run_jobs):
    for _ in range(6):
        make_clip(project)
    answer = api_of(admin).post(f"{API}captioners/trials/", {"captioner": "listener"})
    assert answer.status_code == 202
    result = run_jobs()[0].result
    assert (len(result["clips"]), result["estimate"]["clips"]) == (5, 6)


def test_a_clip_that_turns_private_during_the_run_is_not_sent(admin, project, snapshot, service):
    service.configure(service.config, parallel=1)
    answers = caption_clips(project, choose(project, "listener"), project.clips.all())
    next(answers)
    make_private(project.clips.get(name="900.wav"))
    errors = {clip.name: str(answer.error) for clip, answer in answers if answer.error}
    assert errors == {"900.wav": "It is private, so no captioner is given it."}
    assert 900 not in [request.hertz for request in service.requests]


@pytest.mark.parametrize("change", ["nothing", "settings", "weights"])
def test_missing_captions_come_from_the_same_model_or_not_at_all(
    admin, snapshot, service, run_jobs, change
):
    service.configure(service.config, keep_answers=None)
    service.caption = lambda request: "" if request.hertz == 900 else "Old."
    start(admin, snapshot)
    run_jobs()
    service.caption, service.requests = lambda r: "New." if change == "weights" else "Old.", []
    if change == "settings":
        service.configure(service.config, keep_answers=None, url=f"{service.url}/other")
    url = f"{PAGE}systems/{admin.project.systems.get().pk}/retry/"
    page = client_of(admin).post(url, follow=True).text
    jobs = run_jobs(may_fail=True)
    if change == "nothing":
        assert [each.text for each in admin.project.systems.last().captions.all()] == ["Old."] * 8
        assert sorted(request.hertz for request in service.requests) == [300, 400, 500, 900]
    else:
        assert "have changed" in (jobs[0].error if jobs else page)
        assert admin.project.systems.count() == 1


def test_a_failed_run_stays_on_the_page_until_it_is_started_again(
    admin, snapshot, service, run_jobs
):
    service.caption = lambda request: ""
    start(admin, snapshot)
    run_jobs(may_fail=True)
    start(admin, snapshot, "Another prompt.")
    assert "No clip got a caption" in client_of(admin).get(PAGE).text
    start(admin, snapshot)
    assert "No clip got a caption" not in client_of(admin).get(PAGE).text


def test_a_long_clip_stops_a_run_before_any_is_sent(admin, project, snapshot, service, run_jobs):
    project.clips.filter(name="900.wav").update(duration=45)
    start(admin, snapshot)
    assert "900.wav lasts over 30 s" in run_jobs(may_fail=True)[0].error
    assert not service.requests


def test_a_refusal_is_recorded_against_its_clip_until_the_admin_asks_again(
    admin, snapshot, service, run_jobs
):
    service.caption = lambda request: LASTING["refusal"] if request.hertz == 500 else "A tone."
    start(admin, snapshot)
    run_jobs()
    system = admin.project.systems.get()
    assert system.captions.get(text="").clip.name == "500.wav"
    client, url = client_of(admin), f"{PAGE}systems/{system.pk}/"
    assert "help with that" in client.get(url).text
    rows = api_of(admin).get(f"{API}systems/{system.pk}/captions/").json()["results"]
    assert [row["file_name"] for row in rows if row["failure"]] == ["500.wav"]
    service.caption = lambda request: "At last."
    client.post(f"{url}retry/")
    run_jobs()
    assert [request.hertz for request in service.requests[len(PITCHES) :]] == [500]
    assert admin.project.systems.last().captions.get(text="At last.").clip.name == "500.wav"


@pytest.mark.parametrize(("is_paid", "checked"), [(True, []), (False, [300, 400, 500])])
def test_a_run_that_stopped_resumes_on_a_worker_with_another_disk(
    admin, snapshot, service, run_jobs, is_paid, checked
):
    service.configure(service.config, parallel=1, keep_answers=is_paid)
    no_credit = error(429, "insufficient_quota", "You exceeded your current quota.")
    service.caption = lambda request: "A tone." if request.hertz < 600 else no_credit
    job = start(admin, snapshot)
    with pytest.raises(InputError, match="already under way"):
        start(admin, snapshot)
    assert "out of credit" in run_jobs(may_fail=True)[0].error
    for path in AnswerCache().folder.rglob("*.json"):
        path.unlink()
    service.caption = lambda request: "A tone."
    resume_job(actor=admin, job=job)
    run_jobs()
    assert [each.hertz for each in service.requests] == [*PITCHES[:4], *checked, *PITCHES[3:]]
    assert StoredAnswer.objects.exists() == is_paid

    Job.objects.filter(pk=job.pk).update(state="queued")  # As after a crash at the very end.
    run_jobs()
    assert admin.project.systems.count() == 1


def test_a_stopped_job_is_not_resumed_beside_its_replacement(admin, snapshot, service):
    old = start(admin, snapshot)
    cancel_job(actor=admin, job=old)
    new = start(admin, snapshot)
    with pytest.raises(InputError, match="already under way"):
        resume_job(actor=admin, job=old)
    states = dict(admin.project.jobs.values_list("pk", "state"))
    assert states == {old.pk: "cancelled", new.pk: "queued"}


def test_no_system_is_made_of_no_captions(admin, snapshot, service, run_jobs):
    service.caption = lambda request: ""
    start(admin, snapshot)
    assert run_jobs(may_fail=True)[0].error == "No clip got a caption. The answer is empty."


def test_a_command_replaces_the_job_that_a_killed_one_left(project, snapshot, service):
    operator = Member.operator(project)
    left, new = start(operator, snapshot), start(operator, snapshot)
    assert dict(project.jobs.values_list("pk", "state")) == {left.pk: "cancelled", new.pk: "queued"}


@pytest.mark.slow
def test_cancelling_stops_the_requests(admin, snapshot, service, run_jobs, monkeypatch):
    service.configure(service.config, parallel=1)
    service.seconds = 0.3
    job = start(admin, snapshot)
    monkeypatch.setattr(AnswerCache, "put", lambda *_: cancel_job(actor=admin, job=job))
    assert run_jobs(may_fail=True)[0].state == "cancelled"
    assert len(service.requests) < 4
    assert not admin.project.systems.exists()


def test_the_page_says_where_audio_goes_and_takes_no_address(admin, snapshot, service):
    service.configure(service.config, url="https://audio.example/v1")
    client = client_of(admin)
    assert "it is sent to audio.example" in client.get(PAGE).text
    body = {"captioner": service.url, "url": service.url, "model": "listener-1", "snapshot": 1}
    answer = api_of(admin).post(f"{API}captioners/systems/", body, "application/json")
    assert "has no captioner named" in answer.json()["detail"]
    service.config.write_text("[listener]\nurl = 3\nmodel = 'a'")
    assert "[listener]: url must be like this" in client.get(PAGE).text


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_no_key_or_address_reaches_a_backup(admin, snapshot, service, run_jobs, tmp_path):
    echo = error(400, None, f"Bad request from {KEY}")
    service.caption = lambda request: echo if request.hertz == 500 else "A tone."
    result = CliRunner().invoke(main, ["system", "ward", "listener", "--name", "brief"])
    assert "500.wav has no caption" in result.stderr
    assert "Added and scored the system brief" in result.stdout
    assert StoredAnswer.objects.count() == len(PITCHES)
    write_backup(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        everything = b"".join(map(backup.read, backup.namelist()))
    assert b"Bad request from" in everything
    assert KEY.encode() not in everything
    assert service.url.encode() not in everything


@pytest.mark.slow
def test_a_trained_model_captions_another_split(admin, run, run_jobs):
    choice = choose(admin.project, run.captioner_key)
    start_system(actor=admin, choice=choice, snapshot=run.snapshot, split="train")
    run_jobs()
    system = admin.project.systems.last()
    assert (system.origin, system.made_by) == ("trained", run.system.made_by)
    assert system.captions.get(clip__name="hum1.wav").tokens == ["a", "low", "hum"]
    assert "was trained on" in training_overlap(system)
    with pytest.raises(InputError, match="writes English only"):
        choose(admin.project, run.captioner_key, "zh")


def test_a_service_captions_an_upload_by_windows(admin, project, service, run_jobs, tmp_path):
    def upload(path, **fields):
        with path.open("rb") as file:
            body = {"captioner": "listener", "recording": file, **fields}
            url = f"{API}hearings/{api.post(f'{API}hearings/', body).json()['id']}/"
        run_jobs(may_fail=True)
        return url

    api, tone = api_of(admin), write_tone(tmp_path / "tone.wav", 2.6)
    service.caption = lambda request: "A tone." if request.seconds == 1 else ""
    url = upload(tone, window=1)
    assert api.get(url).json()["failures"] == {"2": "The answer is empty."}
    assert api.get(f"{url}captions.srt").getvalue().count(b"A tone.") == 2
    assert (
        "The answer is empty."
        in client_of(admin).get(project.recordings.get().get_absolute_url()).text
    )

    service.requests.clear()
    make_private(make_clip(project, media=tone))
    assert "It is private" in api.get(upload(tone)).json()["job"]["error"]
    assert not service.requests


@pytest.mark.browser
@pytest.mark.slow
def test_an_admin_tries_a_prompt_and_then_makes_a_system(
    live_server, admin, snapshot, service, page_of, run_jobs
):
    service.config.write_text(f'[mine]\ncommand = ["mine"]\n{service.config.read_text()}')
    page = page_of(admin)
    page.goto(PAGE)
    expect(page.get_by_label("Prompt")).to_be_hidden()
    page.get_by_label("Captioner").select_option("listener")
    expect(page.locator("[data-captioner]:visible")).to_contain_text("listener runs on this")
    page.get_by_label("Prompt").fill("Be brief.")
    page.get_by_role("button", name="Try on five clips").click()
    page.wait_for_selector(".job")
    run_jobs()
    expect(page.locator("#trial tbody tr")).to_have_count(5)
    page.wait_for_load_state()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Caption and score").click()
    page.wait_for_url(f"**{PAGE}")
    run_jobs()
    page.get_by_role("link", name="listener").click()
    expect(page.get_by_text("Its prompt was “Be brief.”")).to_be_visible()
