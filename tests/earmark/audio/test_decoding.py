"""Recordings as recorders, editors and broken downloads leave them. All are generated."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from earmark.audio.decoding import decoded_span
from earmark.errors import InputError
from projects.media.picture import Footage, write_video
from tests.listening import read_mono

RATE = 44_100


def encoded(path, codec, layout="stereo", seconds=4):
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (1 + (layout == "stereo"), RATE * seconds))
    frame = av.AudioFrame.from_ndarray(noise.astype(np.float32), "fltp", layout)
    frame.sample_rate = RATE
    with av.open(str(path), "w") as file:
        track = file.add_stream(codec, rate=RATE, layout=layout)
        file.mux([*track.encode(frame), *track.encode(None)])
    return path.read_bytes()


def seconds_in(path, content):
    path.write_bytes(content)
    return len(read_mono(path, 16_000)) / 16_000


def test_a_title_in_another_encoding_does_not_matter(tmp_path):
    def chunk(name, body):
        return name + struct.pack("<I", len(body)) + body

    parts = [
        chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 16_000, 32_000, 2, 16)),
        chunk(b"LIST", b"INFO" + chunk(b"INAM", "病房录音".encode("gbk") + b"\0\0")),
        chunk(b"data", b"\1\2" * 16_000),
    ]
    assert seconds_in(tmp_path / "a.wav", chunk(b"RIFF", b"WAVE" + b"".join(parts))) == 1


def test_the_format_may_change_on_the_way(tmp_path):
    path = tmp_path / "a.aac"
    joined = encoded(path, "aac", "mono") + encoded(path, "aac", "stereo")
    assert seconds_in(path, joined) == pytest.approx(8, abs=0.2)


def test_joined_and_cut_off_files_give_what_they_hold(tmp_path):
    mp3, flac = tmp_path / "a.mp3", tmp_path / "a.flac"
    assert seconds_in(mp3, 2 * encoded(mp3, "libmp3lame")) == pytest.approx(8, abs=0.2)
    assert seconds_in(flac, encoded(flac, "flac")[:-3000]) == pytest.approx(4, abs=0.2)


def test_a_file_that_is_mostly_damage_is_refused(tmp_path):
    path = tmp_path / "a.m4a"
    content = bytearray(encoded(path, "aac"))
    start = content.index(b"mdat") + 5000
    content[start : start + 30_000] = np.random.default_rng(0).bytes(30_000)
    with pytest.raises(InputError, match=r"a\.m4a cannot be read"):
        seconds_in(path, content)


def film_with_late_sound(path, video_codec, audio_codec, delay):
    """Black until its two seconds of sound begin, and white from then on."""
    with av.open(str(path), "w") as file:
        video = file.add_stream(video_codec, 10, width=32, height=32)
        audio = file.add_stream(audio_codec, 48_000, layout="mono")
        for number in range(10 * (delay + 2)):
            pixels = np.full((32, 32, 3), 255 * (number >= 10 * delay), np.uint8)
            file.mux(video.encode(av.VideoFrame.from_ndarray(pixels)))
        samples = 0.3 * np.sin(np.arange(96_000, dtype=np.float32) / 10)
        sound = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        sound.sample_rate, sound.time_base, sound.pts = 48_000, Fraction(1, 48_000), 48_000 * delay
        file.mux([*video.encode(None), *audio.encode(sound), *audio.encode(None)])
    return path


@pytest.mark.parametrize("delay", [0, 8])
@pytest.mark.parametrize(
    "kind", [("webm", "libvpx", "libopus"), ("mkv", "libx264", "aac"), ("mp4", "libx264", "aac")]
)
def test_sound_that_starts_late_keeps_its_time_and_its_picture(tmp_path, kind, delay):
    film = film_with_late_sound(tmp_path / f"film.{kind[0]}", *kind[1:], delay)
    assert decoded_span(film) == pytest.approx((delay, delay + 2), abs=0.06)
    write_video(tmp_path / "copy.mp4", Footage(film), iter([np.zeros((1, RATE), "f")]), RATE, 1)
    with av.open(str(tmp_path / "copy.mp4")) as copy:
        shown = [frame for frame in copy.decode(video=0) if frame.time > 0.2]
    assert shown and all(frame.to_ndarray(format="gray").min() > 200 for frame in shown)
