"""Decides from the clips' sources which clips were cut from one recording."""

import re
from collections.abc import Hashable, Iterable
from typing import TypeVar

Clip = TypeVar("Clip", bound=Hashable)

FEW_SOURCES = 5
TOLERATED_CONFLICTS = 0.1  # A share of the clips, so that one typing error changes nothing.

# A public collection or site, alone or with a version or a split.
_COLLECTION = re.compile(
    r"(https?://)?(www\.)?"
    r"(audio.?set|audio.?caps|bbc|clotho|dcase|esc|freesound|fsd|macs|music.?caps|sound.?bible"
    r"|sound.?descs|tau|tut|urban.?sound|vgg.?sound|wav.?caps|youtube)"
    r"([ _-]?(10|50k?|8k|20\d\d|v\d[\d.]*|sl|strong|sound.?effects|train|dev|val|eval|test))*"
    r"(\.com|\.org)?/?",
    re.IGNORECASE,
)


def recordings_of(sources: Iterable[tuple[Clip, str]]) -> dict[Clip, int]:
    """Each clip's recording, numbered from 0, from pairs of a clip and its source.

    A clip may come in several pairs. It is a recording of its own if its source is empty or names
    a collection. So is every clip if the sources vary within clips, as they then name something
    else, such as who wrote a caption.
    """
    source_of: dict[Clip, str] = {}
    conflicts = set()
    for clip, source in sources:
        source = source.strip()
        source_of[clip] = source_of.get(clip) or source
        if source and source != source_of[clip]:
            conflicts.add(clip)
    varies = len(conflicts) > TOLERATED_CONFLICTS * len(source_of)
    recordings = set() if varies else _recordings_among(source_of)
    numbers: dict[Hashable, int] = {}
    return {
        clip: numbers.setdefault(source if source in recordings else (clip,), len(numbers))
        for clip, source in source_of.items()
    }


def _recordings_among(source_of: dict[Clip, str]) -> set[str]:
    """The sources that are not collections.

    Where there are only a few, a plain word such as "web" is taken for a collection too, unless
    clips are named after it. A recording's name usually has a number, a suffix or a folder.
    """
    sources = {each for each in set(source_of.values()) if each and not _COLLECTION.fullmatch(each)}
    if len(sources) >= FEW_SOURCES:
        return sources
    in_names = {source for clip, source in source_of.items() if source in str(clip)}
    return {source for source in sources if source in in_names or re.search(r"[\d./\\]", source)}
