"""Drafts and systems with events, from a captioner and from a file."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import RatingRules
from captioning.captioners.choices import choose
from captioning.captioners.jobs import start_system
from captioning.drafts.jobs import start_drafting
from captioning.systems import system_methods
from evaluation.scoring.uploads import captions_download, upload_system
from projects.models import Clip
from tests.annotation.timed.conftest import project  # noqa: F401
from tests.annotation.timed.rating import take
from tests.audio_service import audio_service  # noqa: F401
from tests.factories import api_of, client_of, make_clip, write_tone

BEEP = [{"caption": "A beep", "spans": [[0.5, 1.0], [2.0, 2.5]]}]
ROWS = [
    "file_name,onset,offset,caption",
    *("300.wav,0.5,1,A beep", "300.wav,2,2.5,A beep", "300.wav,1,9,A hum", "400.wav,0,3,A hum"),
]


@pytest.fixture
def service(audio_service):  # noqa: F811
    timed = "0.5 - 1.0: A beep\n2.0 - 2.5: A beep"
    audio_service.caption = lambda request: timed if request.hertz == 300 else "A hum."
    return audio_service


@pytest.fixture(autouse=True)
def clips(project, tmp_path):  # noqa: F811
    for n in (300, 400):
        make_clip(project, f"{n}.wav", media=write_tone(tmp_path / "t.wav", 3, hertz=n))


def timed_file():
    return SimpleUploadedFile("qwen.csv", "\n".join(ROWS).encode())


def test_a_rater_gets_a_timed_draft_and_can_accept_it(admin, rater, service, run_jobs):
    start_drafting(actor=admin, choice=choose(admin.project, "listener"))
    (job,) = run_jobs()
    (failure,) = job.result["failures"]
    assert (failure["clip"], failure["error"][:24]) == ("400.wav", "Its times cannot be read")
    RatingRules.objects.update(blind_share=0)
    admin.project.clips.filter(name="400.wav").delete()
    assignment, put = take(rater)
    assert (assignment["draft"], assignment["draft_events"]) == (None, BEEP)
    assert put(events=assignment["draft_events"]).status_code == 201


def test_a_trial_shows_the_events(admin, service, run_jobs):
    client = client_of(admin)
    client.post("/p/ward/drafts/", {"captioner": "listener", "try": ""})
    (trial,) = run_jobs()
    assert "0.50–1 s" in client.get(f"/p/ward/drafts/?trial={trial.pk}").text


def test_a_timed_file_drafts_events_and_names_a_span_outside_its_clip(admin):
    answer = api_of(admin).post("/api/v1/projects/ward/drafts/file/", {"file": timed_file()}).json()
    assert answer["drafted"] == 2
    assert "“A hum” from 1 to 9 s goes past the clip's end" in answer["warnings"][0]
    draft = admin.project.drafts.get(clip__name="300.wav")
    assert (draft.text, draft.events) == ("", BEEP)


def test_a_captioner_makes_a_system_with_events(admin, service, run_jobs):
    start_system(actor=admin, choice=choose(admin.project, "listener"))
    run_jobs()
    system = admin.project.systems.get()
    assert dict(system.captions.values_list("text", "events")) == {"A beep": BEEP, "": []}
    assert "times were read from its answers" in " ".join(system_methods(system))

    service.caption = lambda request: "0 - 3: A hum"
    client_of(admin).post(f"/p/ward/captioners/systems/{system.pk}/retry/")
    run_jobs()
    completed = admin.project.systems.last().captions.order_by("clip")
    assert [each.events for each in completed] == [BEEP, [{"caption": "A hum", "spans": [[0, 3]]}]]


def test_a_systems_events_survive_a_download_unless_their_clip_is_private(admin):
    def events(system):
        return list(system.captions.order_by("clip").values_list("events", flat=True))

    def download(system):
        return b"".join(captions_download(system))

    system, _warnings = upload_system(actor=admin, file=timed_file())
    again, _warnings = upload_system(
        actor=admin, file=SimpleUploadedFile("again.csv", download(system))
    )
    assert events(again) == events(system) == [BEEP, [{"caption": "A hum", "spans": [[0, 3]]}]]
    admin.project.clips.filter(name="300.wav").update(state=Clip.State.PRIVATE)
    assert b"beep" not in download(system)
