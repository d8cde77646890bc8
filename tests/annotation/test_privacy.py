import pytest

from annotation.exporting.actions import start_export
from annotation.supervision.review import rule_on
from earmark.errors import InputError
from tests.annotation.importing.batches import put, run
from tests.factories import api_of, make_clip, write_tone

API = "/api/v1/projects/ward/"


def private_names(project):
    return sorted(project.clips.filter(state="private").values_list("name", flat=True))


def test_marking_a_clip_withdraws_earlier_zips_until_it_is_public_again(admin, run_jobs):
    clip = make_clip(admin.project, captions=["Someone reads out a phone number."])
    export = start_export(actor=admin, layout="csv", with_audio=True)
    run_jobs()
    rule_on(actor=admin, clip=clip, ruling="withhold")
    download = f"{API}exports/{export.pk}/download/"
    assert "private" in api_of(admin).get(download).json()["detail"]
    rule_on(actor=admin, clip=clip, ruling="dismiss", was_private=True)
    assert api_of(admin).get(download).status_code == 200


def test_duplicates_are_private_too_even_those_that_come_later(admin, rater, project, tmp_path):
    for name in ("a.wav", "b.wav", "later.wav"):
        write_tone(tmp_path / name)
    run(admin, tmp_path / "a.wav", tmp_path / "b.wav")
    rule_on(actor=admin, clip=project.clips.get(name="a.wav"), ruling="withhold")
    run(admin, tmp_path / "later.wav")
    assert private_names(project) == ["a.wav", "b.wav", "later.wav"]
    twin = project.clips.get(name="b.wav")
    assert api_of(rater).get(f"{API}clips/{twin.pk}/audio/").status_code in (403, 404)
    with pytest.raises(InputError, match=r"sound of a\.wav"):
        rule_on(actor=admin, clip=twin, ruling="dismiss", was_private=True)


def test_a_private_part_takes_its_recording_and_what_overlaps_it(admin, project, tmp_path):
    rows = "file,start,end,caption\nr.wav,0,1,x\nr.wav,0.5,1.5,y\nr.wav,2,3,z\n"
    run(admin, put(tmp_path / "in", {"r.wav": 3, "l.csv": rows}))
    rule_on(actor=admin, clip=project.clips.get(captions__text="x"), ruling="withhold")
    assert [clip.offset for clip in project.clips.exclude(state="private")] == [2]
