"""Recordings as recorders, editors and broken downloads leave them. All are generated."""

import struct

import av
import numpy as np
import pytest

from ml.errors import InputError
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
