"""Writes H.264 and AAC in MP4, the one kind of video that every browser plays."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from operator import attrgetter
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from earmark.audio.decoding import Samples, open_media, sound_start
from projects.media.sound import layout, sound_frames

LONG_SIDE = 854
MIN_FRAME_GAP_MS = 30
MILLISECOND = Fraction(1, 1000)
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
_BT709, _UNSPECIFIED = 1, 2  # FFmpeg's numbers for colour spaces.


@dataclass(frozen=True)
class Footage:
    """A time range of a file's video, in seconds from where its audio begins."""

    path: Path
    start: float = 0
    seconds: float = float("inf")


def picture_track(container: InputContainer) -> VideoStream | None:
    """The first video stream that is not cover art."""
    moving = (s for s in container.streams.video if not s.disposition & Disposition.attached_pic)
    return next((track for track in moving if track.codec_context), None)


def write_video(
    path: Path, footage: Footage, sound: Iterator[Samples], rate: int, channels: int
) -> bool:
    """Encodes the footage with `sound`. Returns False, writing nothing, if it has no video."""
    with open_media(footage.path) as source:
        frames = _frames(source, footage)
        first = next(frames, None)
        if first is None:
            return False
        first.pts = 0
        with av.open(f"file:{path}", "w", options={"movflags": "+faststart"}) as output:
            video = output.add_stream("libx264", 30, {"preset": "veryfast", "crf": "26", "g": "60"})
            video.width, video.height = first.width, first.height
            video.codec_context.time_base = MILLISECOND
            _copy_colour_tags(first, video.codec_context)
            audio = output.add_stream("aac", rate, layout=layout(channels))
            output.mux(video.encode(first))
            for frame in heapq.merge(frames, sound_frames(sound, rate), key=attrgetter("time")):
                is_sound = isinstance(frame, av.AudioFrame)
                output.mux((audio if is_sound else video).encode(frame))  # type: ignore[arg-type]
            output.mux([*video.encode(None), *audio.encode(None)])
    return True


def _frames(source: InputContainer, footage: Footage) -> Iterator[av.VideoFrame]:
    track = picture_track(source)
    if track is None:
        return
    start = footage.start + sound_start(source)
    if footage.start:
        source.seek(int(start * av.time_base))
    track.thread_type = "AUTO"
    last = -MIN_FRAME_GAP_MS
    for frame in source.decode(track):
        if frame.time is None:
            continue
        if frame.time - start >= footage.seconds:
            return
        moment = round(1000 * (frame.time - start))
        if moment >= last + MIN_FRAME_GAP_MS:
            upright = _upright(frame, float(track.sample_aspect_ratio or 1))
            upright.time_base, upright.pts = MILLISECOND, moment
            upright.pict_type = av.video.frame.PictureType.NONE
            last = moment
            yield upright


def _upright(frame: av.VideoFrame, pixel_aspect: float) -> av.VideoFrame:
    """The frame rotated upright, with square pixels and the even sides that x264 needs."""
    sides = (frame.width * pixel_aspect, frame.height)
    scale = min(1, LONG_SIDE / max(sides))
    width, height = (max(2, 2 * round(side * scale / 2)) for side in sides)
    if frame.colorspace == _UNSPECIFIED and min(sides) >= 720:
        frame.colorspace = _BT709  # Players assume so for HD, but would not for the small copy.
    turns = round(frame.rotation / 90) % 4
    scaled = frame.reformat(
        width,
        height,
        "yuv444p" if turns else "yuv420p",
        dst_colorspace="ITU709" if frame.format.is_rgb or frame.format.has_palette else None,
        src_color_range=frame.color_range,
        dst_color_range="MPEG",
    )
    if not turns:
        return scaled
    planes = np.rot90(scaled.to_ndarray(), turns, axes=(1, 2))
    turned = av.VideoFrame.from_ndarray(np.ascontiguousarray(planes, np.uint8), "yuv444p")
    _copy_colour_tags(scaled, turned)
    return turned


def _copy_colour_tags(source: av.VideoFrame, target: av.VideoFrame | VideoCodecContext) -> None:
    for tag in _COLOUR_TAGS:
        setattr(target, tag, getattr(source, tag))
