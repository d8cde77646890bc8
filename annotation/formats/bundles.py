"""Writes a whole dataset as a folder or a zip: label files, audio and the dataset card."""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from annotation.corpus import ClipRecord, Corpus
from annotation.formats.audio_files import exported_suffix, write_wav
from annotation.formats.audiofolder import (
    FILES_IN_A_FOLDER,
    metadata_lines,
    split_folders,
    suggests_another_split,
)
from annotation.formats.writers import AUDIOFOLDER, LAYOUTS, write_clips
from earmark.audio.sounds import has_media_suffix
from earmark.progress import Progress, no_progress

Create = Callable[[str], AbstractContextManager[IO[bytes]]]  # Opens a new file by relative name.
Fetch = Callable[[ClipRecord], AbstractContextManager[Path]]  # A clip's original, on this disk.

_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]|^\.|^__|[. ]$')
_LONGEST_PART = 200  # In bytes; file systems allow 255.


def write_bundle(
    corpus: Corpus,
    layout: str,
    create: Create,
    *,
    card: str,
    fetch: Fetch | None = None,
    progress: Progress = no_progress,
) -> None:
    """Writes each file through `create`. With `fetch`, adds the audio under safe file names."""
    with_audio = fetch is not None
    if layout == AUDIOFOLDER:
        folders = split_folders(corpus, with_audio)
    else:
        folders = dict.fromkeys(["", *corpus.splits], "audio")
    if with_audio:
        corpus = Corpus.of(_named_for_disk(corpus, folders, for_hub=layout == AUDIOFOLDER))
    with create("README.md") as file:
        file.write(card.encode())
    if layout == AUDIOFOLDER:
        for name, lines in metadata_lines(corpus, folders, with_audio):
            with create(name) as file:
                file.writelines(lines)
    else:
        _write_label_files(corpus, layout, create)
    with create("clips.csv") as file:
        write_clips(corpus, file)
    if fetch is None:
        return
    clips = Corpus.of(clip for clip in corpus.clips if clip.media).clips
    for done, clip in enumerate(clips, start=1):
        with fetch(clip) as original, create(f"{folders[clip.split]}/{clip.name}") as file:
            if PurePosixPath(clip.name).suffix.lower() == PurePosixPath(clip.media).suffix.lower():
                with original.open("rb") as source:
                    shutil.copyfileobj(source, file)
            else:
                write_wav(original, file, clip.name)
        progress("Writing audio", done, len(clips))


def split_files(corpus: Corpus, layout: str) -> Iterator[tuple[str, Corpus]]:
    """The name and the contents of the file for each split and language."""
    for split in sorted({clip.split for clip in corpus.clips}):
        part = Corpus.of(clip for clip in corpus.clips if clip.split == split)
        for language in part.languages:
            stem = LAYOUTS[layout].per_split.format(split=split or "unsplit", language=language)
            yield stem, Corpus.of(c for c in part.where(language=language).clips if c.captions)


def _write_label_files(corpus: Corpus, key: str, create: Create) -> None:
    layout = LAYOUTS[key]
    if not layout.per_split:
        with create(f"captions{layout.suffix}") as file:
            layout.write(corpus, file)
        return
    taken: set[str] = set()
    for stem, part in split_files(corpus, key):
        with create(_unique(_safe(stem.replace("/", "_")), layout.suffix, taken)) as file:
            layout.write(part, file)


def _named_for_disk(
    corpus: Corpus, folder_of: Mapping[str, str], *, for_hub: bool
) -> Iterator[ClipRecord]:
    files_in: Counter[tuple[str, ...]] = Counter()
    taken = {clip.name.casefold() for clip in corpus.clips if not clip.media}
    for clip in corpus.clips:
        if not clip.media:
            yield clip
            continue
        stem, suffix = clip.name, ""
        if has_media_suffix(clip.name):
            stem, _, suffix = clip.name.rpartition(".")
        *folders, file = [part for part in re.split(r"[/\\]", stem) if part] or ["_"]
        if any(suggests_another_split(folder, folder_of[clip.split]) for folder in folders):
            folders, file = [], "_".join([*folders, file])
        place = (folder_of[clip.split], *folders)
        if for_hub and (overflow := files_in[place] // FILES_IN_A_FOLDER):
            folders.append(f"{overflow:03}")
        files_in[place] += 1
        path = "/".join([*map(_safe, folders), _safe(file)])
        name = _unique(path, exported_suffix(f".{suffix}", clip.media), taken)
        yield replace(clip, name=name, original_name=clip.name)


def _safe(part: str) -> str:
    """A file or folder name that every system accepts, and that leads nowhere else."""
    return _UNSAFE.sub("_", part.encode()[:_LONGEST_PART].decode(errors="ignore"))


def _unique(stem: str, suffix: str, taken: set[str]) -> str:
    name, copy = stem + suffix, 1
    while name.casefold() in taken:
        copy += 1
        name = f"{stem} ({copy}){suffix}"
    taken.add(name.casefold())
    return name
