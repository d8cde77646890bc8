"""Captions with their times, and the subtitle formats that players read."""

import html
from collections.abc import Iterable
from typing import NamedTuple

from ml.errors import InputError

MIN_WINDOW, MAX_WINDOW = 1, 600
WINDOW_COLUMNS = ("file_name", "caption_predicted", "start", "end")


class Cue(NamedTuple):
    start: float
    end: float
    text: str

    @property
    def clock(self) -> str:
        """Its start, as a player shows it."""
        return _clock(self.start, ".").partition(".")[0].removeprefix("00:")


def check_window(seconds: float) -> None:
    if not MIN_WINDOW <= seconds <= MAX_WINDOW:
        raise InputError(
            "A window lasts from %(least)s to %(most)s seconds.", least=MIN_WINDOW, most=MAX_WINDOW
        )


def window_row(name: str, cue: Cue) -> tuple[str, str, float, float]:
    return name, cue.text, round(cue.start, 3), round(cue.end, 3)


def webvtt(cues: Iterable[Cue]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_span(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n" for cue in _shown(cues)
    )


def srt(cues: Iterable[Cue]) -> str:
    # SRT cannot escape, and players read tags in both kinds of bracket.
    harmless = str.maketrans("<>{}", "‹›()")
    return "".join(
        f"{number}\n{_span(cue, ',')}\n{cue.text.translate(harmless)}\n\n"
        for number, cue in enumerate(_shown(cues), 1)
    )


def _shown(cues: Iterable[Cue]) -> list[Cue]:
    """On one line each, since an empty line ends a cue."""
    return [cue._replace(text=" ".join(cue.text.split())) for cue in cues if cue.text.strip()]


def _span(cue: Cue, mark: str) -> str:
    return f"{_clock(cue.start, mark)} --> {_clock(cue.end, mark)}"


def _clock(seconds: float, mark: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"


SUBTITLES = {"vtt": webvtt, "srt": srt}
