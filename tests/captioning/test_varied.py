import numpy as np
import pytest
import soundfile

from captioning.varied.jobs import choose, choose_varied_clips
from earmark.audio.sounds import Sound
from earmark.progress import no_progress
from ml.features.embeddings import SPECTROGRAM, embed, farthest_first
from tests.factories import api_of, client_of, make_caption, make_clip
from tests.lopsided import lopsided
from tests.ml import sounds
from tests.shared import shared

PAGE, API = "/p/ward/first/", "/api/v1/projects/ward/varied-clips/"


@pytest.fixture
def clips(project, tmp_path):
    """A hum with three near-duplicates, a whistle, a hiss and silence."""
    hum = sounds.samples("hum", 1)
    recordings = {
        **{"hum 1": hum, "hum 2": hum, "hum quiet": hum / 8, "hum cut": hum[400:]},
        **{
            "silence": 0 * hum,
            "whistle": sounds.samples("whistle"),
            "hiss": sounds.samples("hiss"),
        },
    }
    for name, samples in recordings.items():
        soundfile.write(tmp_path / "clip.wav", samples, sounds.RATE)
        make_clip(project, name, media=tmp_path / "clip.wav")


def first_sounds(project):
    return sorted(clip.name.split()[0] for clip in project.clips.filter(is_first=True))


def test_it_passes_over_silence_and_near_duplicates(project, admin, clips, run_jobs):
    client = client_of(admin)
    client.post(PAGE, {"count": 6, "embedding": SPECTROGRAM})
    run_jobs()
    assert first_sounds(project) == ["hiss", "hum", "whistle"]
    page = client.get(PAGE).text
    assert "chose 3 of the 6 clips" in page
    assert "Clips put first: 3. Complete: 0." in page


def test_it_adds_to_what_has_captions_or_is_first(project, admin, clips, run_jobs):
    make_caption(project.clips.get(name="hum quiet"), "A hum.")
    for _ in range(3):
        job = choose_varied_clips(actor=admin, count=1, embedding=SPECTROGRAM)
        run_jobs()
    assert first_sounds(project) == ["hiss", "whistle"]
    job.refresh_from_db()
    assert job.result == {"chosen": 0, "compared": 3}


def test_a_job_that_runs_twice_chooses_once(project, admin, clips):
    job = choose_varied_clips(actor=admin, count=1, embedding=SPECTROGRAM)
    for _ in range(2):
        job.refresh_from_db()
        choose(job, no_progress)
    assert len(first_sounds(project)) == 1


@pytest.mark.slow
def test_the_default_is_the_servers_first_encoder(
    project, admin, clips, run_jobs, tmp_path, monkeypatch
):
    sounds.tiny_encoder(tmp_path / "tiny")
    monkeypatch.setenv("EARMARK_ENCODERS", str(tmp_path / "tiny"))
    assert api_of(admin).post(API, {"count": 2}).status_code == 202
    (job,) = run_jobs()
    assert (job.arguments["embedding"], job.result["chosen"]) == ("tiny", 2)
    assert len(set(first_sounds(project))) == 2


def test_an_encoder_must_be_one_that_the_server_offers(admin):
    refused = api_of(admin).post(API, {"count": 3, "embedding": "someone/model"})
    assert refused.json()["detail"].startswith("Choose an embedding from: ")


def test_the_farthest_point_is_always_next():
    points = np.array([[0.0], [1], [2], [6], [10]])
    assert farthest_first(points, 4) == [2, 4, 3, 0]
    assert farthest_first(points, 2, taken=1) == [4, 3]
    assert farthest_first(np.ones((3, 2)), 2) == [0]


@pytest.mark.slow
def test_varied_clips_of_lopsided_esc10_cover_two_more_classes():
    files = sorted(shared("esc10").glob("*/*.ogg"))
    classes = np.array([file.parent.name for file in files])
    recordings, gains = [Sound.from_file(file) for file in files], []
    for seed in range(20):
        random = np.random.default_rng(seed)
        pool = lopsided(classes, random, one_of_each=True)
        varied = pool[farthest_first(embed([recordings[n] for n in pool], SPECTROGRAM), 20)]
        at_random = random.choice(pool, 20, replace=False)
        gains.append(len(set(classes[varied])) - len(set(classes[at_random])))
    assert np.mean(gains) >= 2
