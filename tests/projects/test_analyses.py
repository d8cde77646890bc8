import base64
import json

import numpy as np
import pytest

from annotation.rating.assigning import next_assignment
from earmark.audio.analysis import analyse
from projects.models import Clip, Job
from tests.clicks import CLICK_SECONDS, write_clicks
from tests.factories import api_of, make_clip


def url_of(clip, name="analysis"):
    return f"/api/v1/projects/ward/clips/{clip.pk}/{name}/"


@pytest.mark.parametrize(("rate", "noise"), [(8_000, 0), (44_100, 0.002), (16_000, 0.02)])
def test_onsets_and_quiet_points_are_found_within_10_ms(tmp_path, rate, noise):
    clicks, tones = [0.5, 0.75, 19.997, 23.333], [(2.004, 3.5), (21.111, 22.222)]
    found = analyse(write_clicks(tmp_path / "a.wav", 24, clicks, tones, rate=rate, noise=noise))
    spans = [*tones, *((click, click + CLICK_SECONDS) for click in clicks)]
    for start, end in spans:
        assert np.abs(np.array(found.onsets) - start).min() <= 0.01
        assert np.abs(np.array(found.quiet_points) - end).min() <= 0.01
    assert len(found.onsets) <= len(spans) + len(tones) + 1  # A tone's end clicks; noise begins.
    assert len(found.quiet_points) <= len(spans) + 1
    assert found.spectrogram.mean(axis=1)[2300:].argmax() + 2300 == pytest.approx(2333, abs=1)


def test_an_onset_is_found_inside_another_sound(tmp_path):
    found = analyse(write_clicks(tmp_path / "a.wav", 4, tones=[(0.5, 3.5), (2, 2.5)]))
    assert np.abs(np.array(found.onsets) - 2).min() <= 0.01
    assert np.array(found.loud_stretches) == pytest.approx(np.array([[0.5, 3.5]]), abs=0.06)


@pytest.mark.parametrize("seconds", [0.002, 0.03, 20, 20.001])
def test_silence_of_any_length_has_nothing_to_mark(tmp_path, seconds):
    found = analyse(write_clicks(tmp_path / "a.wav", seconds, noise=0))
    assert (found.onsets, found.quiet_points, found.loud_stretches) == ([], [], [])
    assert len(found.spectrogram) == pytest.approx(100 * seconds, abs=1)
    assert not found.peaks.any()


def test_clips_that_were_stored_before_are_analysed_by_one_job(project, admin, run_jobs, tmp_path):
    first = make_clip(project, media=write_clicks(tmp_path / "a.wav", 11, [4]))
    second, api = make_clip(project), api_of(admin)
    assert [api.get(url_of(clip)).status_code for clip in (first, first, second)] == [202] * 3
    assert [job.result for job in run_jobs()] == [{"analysed": 2}]

    found = json.loads(b"".join(api.get(url_of(first))))
    peaks = np.frombuffer(base64.b64decode(found["peaks"]), np.uint8)
    assert peaks.argmax() / found["peaks_per_second"] == pytest.approx(4, abs=0.012)
    assert [level["columns"] for level in found["levels"]] == [1100, 275]
    coarse = api.get(url_of(first, "spectrogram"), headers={"Range": f"bytes={1100 * 96}-"})
    assert np.frombuffer(coarse.content, np.uint8).reshape(275, 96).mean(axis=1).argmax() == 100
    assert api.get(url_of(second)).status_code == 200


def test_a_timed_project_analyses_a_clip_as_it_is_stored(project, admin):
    project.is_timed = True
    assert api_of(admin).get(url_of(make_clip(project))).status_code == 200


def test_a_job_that_failed_is_not_started_again_at_once(project, admin, run_jobs):
    clip, api = make_clip(project, media=False, audio="lost/audio.flac"), api_of(admin)
    api.get(url_of(clip))
    run_jobs(may_fail=True)
    api.get(url_of(clip))
    assert [job.state for job in project.jobs.all()] == [Job.State.FAILED]


@pytest.mark.parametrize("name", ["analysis", "spectrogram"])
def test_they_are_as_private_as_the_sound(project, rater, name):
    project.is_timed = True
    given, other, api = make_clip(project), make_clip(project), api_of(rater)
    next_assignment(actor=rater)
    assert [api.get(url_of(clip, name)).status_code for clip in (given, other)] == [200, 404]
    project.clips.update(state=Clip.State.PRIVATE)
    assert api.get(url_of(given, name)).status_code == 404
