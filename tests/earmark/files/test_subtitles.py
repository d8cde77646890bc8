import av
import pytest

from earmark.files.cues import SUBTITLES, Cue, srt, webvtt

CUES = [Cue(0, 9.9996, "狗叫声"), Cue(10, 20, " "), Cue(3661.5, 3670.25, "rain\n\n--> <b> & wind")]


def test_webvtt_keeps_text_as_text():
    assert webvtt(CUES) == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:10.000\n狗叫声\n\n"
        "01:01:01.500 --> 01:01:10.250\nrain --&gt; &lt;b&gt; &amp; wind\n\n"
    )


def test_srt_numbers_the_cues_that_have_text():
    assert srt(CUES) == (
        "1\n00:00:00,000 --> 00:00:10,000\n狗叫声\n\n"
        "2\n01:01:01,500 --> 01:01:10,250\nrain --› ‹b› & wind\n\n"
    )


@pytest.mark.parametrize("suffix", SUBTITLES)
def test_ffmpeg_reads_the_times_back(suffix, tmp_path):
    path = tmp_path / f"captions.{suffix}"
    path.write_text(SUBTITLES[suffix](CUES), "utf-8")
    with av.open(path) as container:
        packets = [(packet.pts, packet.duration) for packet in container.demux() if packet.size]
    assert packets == [(0, 10_000), (3_661_500, 8750)]
