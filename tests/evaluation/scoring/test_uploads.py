import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.evaluation.scoring.boards import (
    EARS,
    add,
    body,
    captions_file,
    make_leaderboard,
)
from tests.factories import api_of, client_of


@pytest.fixture(autouse=True)
def leaderboard(admin):
    return make_leaderboard(admin)


def upload(admin, file):
    url = reverse("scoring:upload", args=["ward"])
    return client_of(admin).post(url, {"snapshot": 1, "file": file}, follow=True)


def test_names_are_matched_loosely_and_what_is_left_out_is_said(admin):
    captions = {
        "audio/Dog barks outside.MP4": "a dog",
        "bell rings nearby.wav": "",
        "nobody.wav": "a ghost",
        "t.wav": "a training clip",
    }
    page = upload(admin, captions_file(captions, "mine.csv")).text
    system = admin.project.systems.get()
    assert (system.name, system.split, system.language) == ("mine", "dev", "en")
    assert dict(system.captions.values_list("clip__name", "text")) == {
        "dog barks outside.wav": "a dog",
        "bell rings nearby.wav": "",
    }
    assert "row 4: there is no clip nobody.wav" in page
    assert "not in dev: 1." in page


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file_name,caption\nnobody.wav,a ghost", "such as nobody.wav"),
        ("file_name,caption\nt.wav,one\nt.wav,two", "Row 3 gives t.wav a second caption"),
        ("file_name,score\nt.wav,1", "caption"),
        ("file_name,caption\n" + "t.wav,one\n" * 100_001, "larger than the 1 MB"),
    ],
    ids=["unknown clips", "two captions", "no captions", "too large"],
)
def test_a_bad_file_names_its_fault_and_adds_nothing(admin, content, cause, monkeypatch):
    monkeypatch.setattr("captioning.uploads.MAX_MEGABYTES", 1)
    form = upload(admin, SimpleUploadedFile("bad.csv", content.encode())).context["form"]
    assert cause in form.non_field_errors()[0]
    assert not admin.project.systems.exists()


def test_exported_captions_come_back_the_same(admin):
    captions = dict(zip(EARS, ["=1+1", "<script>", "50% & $x_1$", "医生，说话"], strict=False))
    first = add(admin, "first", captions)
    exported = body(
        client_of(admin).get(reverse("scoring:system-captions", args=["ward", first.pk]))
    )
    assert b"'=1+1" in exported

    api = api_of(admin)
    request = {"snapshot": 1, "file": SimpleUploadedFile("again.csv", exported)}
    answer = api.post(reverse("api:systems", args=["ward"]), request).json()
    assert (answer["warnings"], answer["job"]["state"]) == ([], "queued")
    listed = api.get(reverse("api:system-captions", args=["ward", answer["system"]["id"]])).json()
    assert {row["file_name"]: row["text"] for row in listed["results"]} == captions
