"""Captions with their times, and the subtitle formats that players read."""

import html
from collections.abc import Iterable
from typing import NamedTuple

from earmark.errors import InputError

MIN_WINDOW, MAX_WINDOW = 1, 600
WINDOW_COLUMNS = ("file_name", "caption_predicted", "start", "end")


class Cue(NamedTuple):
    start: float
    end: float
    text: str

    @property
    def clock(self) -> str:
        """Its start, as a player shows it."""
        return _timestamp(self.start, ".").partition(".")[0].removeprefix("00:")


def check_window(seconds: float) -> None:
    if not MIN_WINDOW <= seconds <= MAX_WINDOW:
        raise InputError(
            "A window lasts from %(least)s to %(most)s seconds.", least=MIN_WINDOW, most=MAX_WINDOW
        )


def window_row(name: str, cue: Cue) -> tuple[str, str, float, float]:
    return name, cue.text, round(cue.start, 3), round(cue.end, 3)


def webvtt(cues: Iterable[Cue]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_time_range(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n"
        for cue in _non_empty(cues)
    )


def srt(cues: Iterable[Cue]) -> str:
    # SRT cannot escape, and players read tags in both kinds of bracket.
    brackets = str.maketrans("<>{}", "‹›()")
    return "".join(
        f"{number}\n{_time_range(cue, ',')}\n{cue.text.translate(brackets)}\n\n"
        for number, cue in enumerate(_non_empty(cues), 1)
    )


def _non_empty(cues: Iterable[Cue]) -> list[Cue]:
    """The cues that have text, each on one line, since an empty line ends a cue."""
    return [cue._replace(text=" ".join(cue.text.split())) for cue in cues if cue.text.strip()]


def _time_range(cue: Cue, point: str) -> str:
    return f"{_timestamp(cue.start, point)} --> {_timestamp(cue.end, point)}"


def _timestamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


SUBTITLES = {"vtt": webvtt, "srt": srt}
