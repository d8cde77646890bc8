"""The audio in an export: the original where it is plain audio, and otherwise a WAV file."""

import shutil
import tempfile
import wave
from pathlib import Path, PurePosixPath
from typing import IO

from projects.media.suffixes import PLAIN_AUDIO


def exported_suffix(own: str, original: str) -> str:
    """The clip's own suffix if the original can be copied under it."""
    suffix = PurePosixPath(original).suffix.lower()
    return own if suffix == own.lower() and suffix in PLAIN_AUDIO else ".wav"


def write_wav(original: Path, file: IO[bytes], name: str) -> None:
    """Decodes `original` to 16-bit WAV at its own rate, in at most two channels."""
    # FFmpeg loads slower than most exports are written.
    from earmark.audio.decoding import decode, open_media, sound_track

    # The header is mended at the end, which a file inside a zip does not allow.
    with open_media(original, name) as container, tempfile.TemporaryFile() as scratch:
        track = sound_track(container)
        channels = min(track.channels, 2)
        with wave.open(scratch, "wb") as writer:
            writer.setparams((channels, 2, track.rate, 0, "NONE", ""))
            for block in decode(container, track.rate, channels):
                samples = (block.T * 32768).round().clip(-32768, 32767)
                writer.writeframesraw(samples.astype("<i2").tobytes())
        scratch.seek(0)
        shutil.copyfileobj(scratch, file)
