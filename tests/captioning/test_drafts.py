import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.rating.assigning import next_assignment
from annotation.supervision.clip_changes import change_clips
from captioning.captioners.choices import choose
from captioning.drafts.jobs import start_drafting
from earmark.errors import InputError
from earmark.text.user_input import parse_share, share_text
from projects.models import Clip
from tests.annotation.rating.working import rate, set_rules
from tests.audio_service import LASTING, audio_service  # noqa: F401
from tests.factories import api_of, client_of, make_clip, write_tone

PAGE, API = "/p/ward/drafts/", "/api/v1/projects/ward/drafts/"


@pytest.fixture
def service(audio_service):  # noqa: F811
    return audio_service


@pytest.fixture
def clips(project, tmp_path):
    """Three to draft, each named for its pitch, and three that must be left alone."""
    make_clip(project, "labelled.wav", captions=["A hum."])
    make_clip(project, "private.wav", state=Clip.State.PRIVATE)
    make_clip(project, "no audio.wav", media=False)
    return [
        make_clip(project, f"{n}.wav", media=write_tone(tmp_path / "t.wav", hertz=n), split=split)
        for n, split in [(300, "train"), (400, "train"), (500, "dev")]
    ]


def drafts(project):
    return dict(project.drafts.values_list("clip__name", "text"))


def file_of(*rows, name="whisper.csv"):
    return SimpleUploadedFile(name, "\n".join(["file_name,caption_predicted", *rows]).encode())


def test_a_captioner_drafts_only_the_unlabelled_clips(project, admin, clips, service, run_jobs):
    assert client_of(admin).post(PAGE, {"captioner": "listener", "draft": ""}).status_code == 302
    run_jobs()
    assert drafts(project) == {f"{n}.wav": f"A tone of {n} hertz." for n in (300, 400, 500)}
    assert len(service.requests) == 3
    assert project.captions.count() == 1
    assert api_of(admin).get(API).json()["results"][0]["drafted_by"] == "listener"
    assert "A tone of 300 hertz." in client_of(admin).get("/p/ward/clips/?only=drafted").text


def test_drafting_can_keep_to_splits_and_to_the_first_clips(
    project, admin, clips, service, run_jobs
):
    change_clips(actor=admin, clips=project.clips.exclude(name="300.wav"), change="first")
    api, body = api_of(admin), {"captioner": "listener", "splits": ["Train"], "only_first": True}
    assert api.post(API, body, "application/json").status_code == 202
    run_jobs()
    assert list(drafts(project)) == ["400.wav"]
    refused = api.post(API, body | {"splits": ["test"]}, "application/json")
    assert refused.json()["detail"] == "The data has nothing under test. It has: dev, train."


def test_a_trial_stores_no_draft(project, admin, clips, service, run_jobs):
    client = client_of(admin)
    client.post(PAGE, {"captioner": "listener", "splits": ["dev"], "try": ""})
    (trial,) = run_jobs()
    assert "A tone of 500 hertz." in client.get(f"{PAGE}?trial={trial.pk}").text
    assert (len(service.requests), drafts(project)) == (1, {})


def test_a_refused_clip_is_listed_and_can_be_asked_again(project, admin, clips, service, run_jobs):
    service.caption = lambda request: LASTING["empty"] if request.hertz == 400 else "A beep."
    service.configure(service.config, keep_answers=None)
    job = start_drafting(actor=admin, choice=choose(project, "listener"))
    with pytest.raises(InputError, match="already under way"):
        start_drafting(actor=admin, choice=choose(project, "listener"))
    run_jobs()
    assert sorted(drafts(project)) == ["300.wav", "500.wav"]
    assert "The answer is empty." in client_of(admin).get(PAGE).text
    service.caption = lambda request: "A late beep."
    service.configure(service.config, model="another")
    assert "have changed" in client_of(admin).post(f"{PAGE}retry/{job.pk}/", follow=True).text
    service.configure(service.config, keep_answers=None)
    client_of(admin).post(f"{PAGE}retry/{job.pk}/")
    assert "its model may have changed" in run_jobs(may_fail=True)[0].error
    service.caption = lambda request: "A late beep." if request.hertz == 400 else "A beep."
    client_of(admin).post(f"{PAGE}retry/{job.pk}/")
    run_jobs()
    assert drafts(project) == {
        "300.wav": "A beep.",
        "400.wav": "A late beep.",
        "500.wav": "A beep.",
    }


def test_a_file_drafts_the_unlabelled_clips_and_names_what_it_left_out(project, admin, clips):
    rows = ["300.mp3,A low beep.", "400.wav,???", "labelled.wav,A buzz.", "nowhere.wav,A bang."]
    answer = api_of(admin).post(f"{API}file/", {"file": file_of(*rows)}).json()
    assert answer["drafted"] == 1
    assert answer["warnings"][:2] == [
        "whisper.csv, row 5: there is no clip nowhere.wav.",
        "whisper.csv, row 3: The draft has no words.",
    ]
    assert answer["warnings"][2].endswith("were not chosen: 1.")
    assert project.drafts.values_list("text", "drafted_by").get() == ("A low beep.", "whisper")

    upload = {"file": file_of("300.wav,A deep beep."), "name": "qwen", "upload": ""}
    assert "Drafts added: 1." in client_of(admin).post(PAGE, upload, follow=True).text
    assert project.drafts.values_list("text", "drafted_by").get() == ("A deep beep.", "qwen")


def test_a_file_without_a_usable_draft_is_refused(project, admin, clips):
    page = client_of(admin).post(PAGE, {"file": file_of("labelled.wav,A buzz."), "upload": ""})
    assert "whisper.csv has no draft for any of the clips to draft." in page.text
    assert drafts(project) == {}


def test_the_rules_are_saved_and_deleting_ends_the_campaign(project, admin, clips):
    client, rules = client_of(admin), project.rules
    client.post(PAGE, {"file": file_of("300.wav,A low beep."), "upload": ""})
    assert 'value="1/3"' in client.get(PAGE).text
    assert "is not a share" in client.post(PAGE, {"blind_share": "33", "save": ""}).text
    client.post(PAGE, {"blind_share": "25%", "show_drafts": "on", "use_decoys": "on", "save": ""})
    rules.refresh_from_db()
    assert (rules.blind_share, rules.use_decoys, rules.ask_questions) == (0.25, True, False)
    client.post(f"{PAGE}delete/", {"confirm": ""})
    rules.refresh_from_db()
    assert (drafts(project), rules.show_drafts, rules.ask_questions) == ({}, False, True)


def test_the_api_gives_the_effects(project, admin, rater):
    make_clip(project, "a.wav")
    api = api_of(admin)
    api.post(f"{API}file/", {"file": file_of("a.wav,A low beep.")})
    assert api.get(f"{API}effects/").status_code == 204
    rater.project.rules.refresh_from_db()
    set_rules(rater.project, blind_share=0, require_listening=False)
    assert next_assignment(actor=rater).shown_draft == "A low beep."
    rate(rater)
    effects = api.get(f"{API}effects/").json()
    assert (effects["drafted"], effects["blind"], effects["seconds"]["difference"]) == (1, 0, None)


@pytest.mark.parametrize("text", ["1/4", "0.25", ".25", "0,25", "25%", " 25 ％", "¼"])
def test_a_share_is_read_as_people_type_it(text):
    assert share_text(parse_share(text)) == "1/4"


@pytest.mark.parametrize("text", ["", "25", "-0.1", "1/0", "nan", "1e-9", "101%", "a third"])
def test_anything_else_is_no_share(text):
    with pytest.raises(InputError, match="is not a share"):
        parse_share(text)


@pytest.mark.slow
def test_the_command_takes_a_captioner_or_a_file(service, site, tmp_path):
    for hertz in (300, 400):
        write_tone(tmp_path / f"{hertz}.wav", hertz=hertz)
    (tmp_path / "mine.csv").write_text("file_name,caption\n300.wav,A low beep.\n400.wav,\n")
    site.run("project", "create", "ward", "--language", "en")
    site.run("import", "ward", tmp_path / "300.wav", tmp_path / "400.wav")
    by_service = site.run("draft", "ward", "listener", "--json")
    assert json.loads(by_service.stdout) == {"drafted": 2, "blind": 1 / 3}
    by_file = site.run("draft", "ward", tmp_path / "mine.csv", "--blind", "0")
    assert by_file.stdout == "Clips drafted: 1. Share of blind slots: 0.\n"
    assert "row 3: the caption is empty" in by_file.stderr
    unknown = site.run("draft", "ward", "qwen", check=False)
    assert "qwen is neither a file nor a captioner" in unknown.stderr
