"""Finds the clip that a name means, when two files spell it differently."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

MEDIA_SUFFIXES = frozenset(
    "3g2 3gp aac ac3 aif aifc aiff amr asf au avi caf eac3 flac flv m2ts m4a m4b m4v mka mkv mov "  # noqa: SIM905
    "mp2 mp3 mp4 mpeg mpg mts oga ogg ogv opus ts w64 wav wave weba webm wma wmv wv".split()
)
_MANY = 20


class NameIndex:
    """Names that may differ by spaces around them, letter case, folder or media suffix."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._exact: set[str] = set()
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_folder: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        if name not in self._exact:
            self._exact.add(name)
            self._by_stem[_stem(name)].append(name)
            self._by_folder[_stem_in_folder(name)].append(name)

    def find(self, name: str) -> list[str]:
        """The names that fit best: one is a match, none is unmatched, several are ambiguous."""
        if name in self._exact:
            return [name]
        others = self._by_stem.get(_stem(name), [])
        if len(others) > _MANY:  # Such as 1/audio.wav, 2/audio.wav…: only the folder tells.
            unsure = [] if _parts(name)[0] else others
            others = (self._by_folder.get(_stem_in_folder(name)) or unsure)[:_MANY]
        fits = {other: _closeness(name, other) for other in others}
        best = max(fits.values(), default=None)
        return [other for other, fit in fits.items() if fit == best]

    def match(self, names: Iterable[str]) -> dict[str, list[str]]:
        """As `find`, for names that mean different clips, such as those of one file.

        A clip goes to the name that fits it best. Where two fit it equally, both are ambiguous,
        and each lists the clip and its rivals.
        """
        found = {name: self.find(name) for name in names}
        claims = defaultdict(list)
        for name, fits in found.items():
            if len(fits) == 1:
                claims[fits[0]].append(name)
        for clip, rivals in claims.items():
            if len(rivals) > 1:
                best = NameIndex(rivals).find(clip)
                for name in rivals:
                    others = [rival for rival in best[:5] if rival != name]
                    found[name] = [clip, *others] if name in best else []
        return found


def _closeness(a: str, b: str) -> tuple[bool, bool, bool]:
    """For names with one stem: whether their folders agree, their suffixes, and their spelling."""
    (folders_a, file_a), (folders_b, file_b) = _parts(a), _parts(b)
    same_folder = bool(folders_a) == bool(folders_b) and not folders_differ(a, b)
    return same_folder, file_a.casefold() == file_b.casefold(), file_a == file_b


def folders_differ(a: str, b: str) -> bool:
    """True of `a/1.wav` and `b/1.wav`, but not where one path is the end of the other."""
    return any(x != y for x, y in zip(_parts(a)[0][::-1], _parts(b)[0][::-1], strict=False))


def has_media_suffix(name: str) -> bool:
    return "." in name and name.rpartition(".")[2].strip().lower() in MEDIA_SUFFIXES


def _parts(name: str) -> tuple[list[str], str]:
    plain = unicodedata.normalize("NFKC", name).replace("\\", "/")
    *folders, file = (part.strip() for part in plain.split("/"))
    return [folder.casefold() for folder in folders if folder not in ("", ".")], file


def _stem(name: str) -> str:
    file = _parts(name)[1].casefold()
    stem = file.rpartition(".")[0].strip() if has_media_suffix(file) else file
    return stem.replace(" ", "_")  # As Label Studio does to what is uploaded.


def _stem_in_folder(name: str) -> tuple[str, ...]:
    return *_parts(name)[0][-1:], _stem(name)
