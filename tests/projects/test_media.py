import io
from struct import iter_unpack

import av
import numpy as np
import pytest
import soundfile
from django.core.files.storage import default_storage

from annotation.rating.assigning import next_assignment
from earmark.audio.loudness import measure
from earmark.errors import InputError
from projects.files import local_copy
from projects.media import recordings
from projects.media.recordings import store_pieces, store_recording
from projects.media.sound import sound_frames
from projects.models import Clip
from tests.factories import api_of, client_of, make_clip, write_tone
from tests.listening import read_mono
from tests.shared import shared


def stored_sound(name):
    with local_copy(name) as path:
        return read_mono(path, 16_000)


def test_a_full_scale_tone_measures_as_the_standard_says():
    tone = np.sin(2 * np.pi * 997 * np.arange(96_000) / 48_000, dtype=np.float32)
    one_channel_of_two = np.stack([tone, 0 * tone])
    assert measure(iter([one_channel_of_two]), 48_000).lufs == pytest.approx(-3.01, abs=0.05)


def test_playback_is_equally_loud_while_the_original_is_untouched(project, tmp_path):
    paths = [write_tone(tmp_path / f"{level}.wav", level=level) for level in (0.01, 0.9)]
    quiet, loud = (store_recording(project, path) for path in paths)
    assert stored_sound(quiet.audio).std() == pytest.approx(
        stored_sound(loud.audio).std(), rel=0.02
    )
    assert default_storage.open(quiet.original).read() == paths[0].read_bytes()


def test_silence_is_noticed(project, tmp_path):
    assert store_recording(project, write_tone(tmp_path / "a.wav", level=0)).is_silent
    assert not store_recording(project, write_tone(tmp_path / "b.wav", level=0.005)).is_silent


@pytest.mark.parametrize(
    ("seconds", "expected"), [(25, [(0, 10), (10, 10), (20, 5)]), (20.4, [(0, 10), (10, 10.4)])]
)
def test_cutting_loses_no_sound(project, tmp_path, seconds, expected):
    path = write_tone(tmp_path / "long.wav", seconds, hertz=333.33)
    pieces = list(store_pieces(project, path, 10))
    assert [(offset, piece.duration) for offset, piece in pieces] == expected
    joined = np.concatenate([stored_sound(piece.original) for _, piece in pieces])
    np.testing.assert_array_equal(joined, read_mono(path, 16_000))


def test_pieces_of_a_video_have_their_own_picture(project):
    pieces = [piece for _, piece in store_pieces(project, shared("media/rabbit320.webm"), 4)]
    assert len(pieces) == 2
    for piece in pieces:
        with av.open(io.BytesIO(default_storage.open(piece.video).read())) as video:
            last = max(frame.time for frame in video.decode(video=0))
        assert last == pytest.approx(piece.duration, abs=0.2)


def test_a_playlist_cannot_read_a_neighbouring_file(project, tmp_path):
    write_tone(tmp_path / "secret.wav")
    playlist = tmp_path / "clip.mp4"
    playlist.write_text("ffconcat version 1.0\nfile secret.wav\n")
    with pytest.raises(InputError, match=r"clip\.mp4 cannot be read"):
        store_recording(project, playlist)


def test_a_video_without_sound_is_refused(project):
    with pytest.raises(InputError, match="has no sound track"):
        store_recording(project, shared("media/no_audio_track.flv"))


@pytest.mark.parametrize(
    ("asked", "part"),
    [("0-9", slice(0, 10)), ("100-", slice(100, None)), ("-20", slice(-20, None))],
)
def test_ranges(admin, asked, part):
    clip = make_clip(admin.project)
    url = f"/api/v1/projects/ward/clips/{clip.pk}/audio/"
    response = api_of(admin).get(url, headers={"Range": f"bytes={asked}", "Accept": "audio/*"})
    assert response.status_code == 206
    assert response.content == default_storage.open(clip.audio).read()[part]


@pytest.mark.parametrize("asked", ["99999999-", f"{10**18 - 1}-", "9-3", "-0"])
def test_a_range_that_holds_nothing_is_refused(admin, asked):
    url = f"/api/v1/projects/ward/clips/{make_clip(admin.project).pk}/audio/"
    assert api_of(admin).get(url, headers={"Range": f"bytes={asked}"}).status_code == 416


def test_only_admins_hear_a_private_clip(admin, rater):
    make_clip(rater.project)
    clip = next_assignment(actor=rater).clip
    rater.project.clips.update(state=Clip.State.PRIVATE)
    url = f"/api/v1/projects/ward/clips/{clip.pk}/audio/"
    assert [client_of(who).get(url).status_code for who in (admin, rater)] == [200, 404]


def test_hidden_video_is_never_sent(project, rater):
    clip = make_clip(project, media=shared("media/rabbit320.mp4"))
    next_assignment(actor=rater)
    url = f"/api/v1/projects/ward/clips/{clip.pk}/video/"
    assert client_of(rater).get(url).status_code == 200
    project.show_video = False
    project.save()
    assert client_of(rater).get(url).status_code == 404


def test_a_recording_too_long_to_hold_gets_the_same_copy(project, tmp_path, monkeypatch):
    path = write_tone(tmp_path / "a.wav", 2.5)
    held = stored_sound(store_recording(project, path).audio)
    monkeypatch.setattr(recordings, "HELD_SECONDS", 2)
    np.testing.assert_array_equal(stored_sound(store_recording(project, path).audio), held)


@pytest.mark.parametrize("seconds", [2, 100])
def test_the_playback_copy_has_a_seek_table_that_points_at_frames(project, tmp_path, seconds):
    recording = store_recording(project, write_tone(tmp_path / "tone.wav", seconds))
    with local_copy(recording.audio) as path, av.open(str(path)) as container:
        frames = [(each.pts, each.pos, each.duration) for each in container.demux() if each.size]
        blocks, rest = {}, path.read_bytes()[4 : frames[0][1]]
        assert soundfile.info(path).duration == seconds
    while rest:
        end = 4 + int.from_bytes(rest[1:4])
        blocks[rest[0]], rest = rest[4:end], rest[end:]
    points = [(at, frames[0][1] + offset, n) for at, offset, n in iter_unpack(">QQH", blocks[3])]
    assert set(points) <= set(frames)
    assert len(points) >= 3 * seconds


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize(
    ("codec", "pixels", "colour_range"),
    [("libx264", "yuv420p", "MPEG"), ("libx264", "yuv420p", "JPEG"), ("png", "rgb24", "JPEG")],
)
def test_a_videos_copy_keeps_its_colours(project, tmp_path, codec, pixels, colour_range, rotation):
    red = np.full((48, 64, 3), (200, 30, 40), np.uint8)
    frame = av.VideoFrame.from_ndarray(red, "rgb24")
    if pixels != "rgb24":
        frame = frame.reformat(format=pixels, dst_colorspace="ITU709", dst_color_range=colour_range)
    with av.open(str(tmp_path / "red.mov"), "w") as film:
        video = film.add_stream(codec, 1, width=64, height=48, pix_fmt=pixels)
        video.colorspace, video.color_range = frame.colorspace, frame.color_range
        video.color_primaries = video.color_trc = 1
        video.set_display_rotation(rotation)
        audio = film.add_stream("pcm_s16le", 8000, layout="mono")
        (sound,) = sound_frames(iter([np.ones((1, 8000), np.float32)]), 8000)
        film.mux([*video.encode(frame), *video.encode(None), *audio.encode(sound)])
    copy = store_recording(project, tmp_path / "red.mov").video
    with local_copy(copy) as path, av.open(str(path)) as film:
        shown = next(film.decode(video=0))
    assert (shown.colorspace, shown.width) == (1, 48 if rotation else 64)
    assert shown.color_primaries == 1 or codec == "png"  # PNG kept no such tag.
    rgb = shown.to_ndarray(format="rgb24", src_color_range=shown.color_range)
    assert rgb[9, 9].tolist() == pytest.approx([200, 30, 40], abs=4)
