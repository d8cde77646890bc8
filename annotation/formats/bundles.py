"""Writes a whole dataset as a folder or a zip: label files, audio and the dataset card."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from annotation.corpus import ClipRecord, Corpus
from annotation.formats.audio_files import exported_suffix, write_wav
from annotation.formats.names import has_media_suffix
from annotation.formats.writers import (
    AUDIOFOLDER,
    LAYOUTS,
    caption_table,
    json_line,
    write_clips,
    write_json_lines,
)
from ml.progress import Progress, silently

Create = Callable[[str], AbstractContextManager[IO[bytes]]]  # Opens a new file by relative name.
Fetch = Callable[[ClipRecord], AbstractContextManager[Path]]  # A clip's original, on this disk.

# The datasets library finds splits by these folder names, and passes over any other folder.
_HUB_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "dev", "val"], "validation"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]|^\.|^__|[. ]$')
_LONGEST_PART = 200  # In bytes; file systems allow 255.


def write_bundle(
    corpus: Corpus,
    layout: str,
    create: Create,
    *,
    card: str,
    fetch: Fetch | None = None,
    progress: Progress = silently,
) -> None:
    """With `fetch`, audio comes too, and the label files name it as it is named on disk."""
    if fetch:
        corpus = Corpus(list(_named_for_disk(corpus)))
    with create("README.md") as file:
        file.write(card.encode())
    if layout == AUDIOFOLDER:
        folders = _write_audiofolder(corpus, create, with_audio=fetch is not None)
    else:
        _write_label_files(corpus, layout, create)
        folders = dict.fromkeys(["", *corpus.splits], "audio")
    with create("clips.csv") as file:
        write_clips(corpus, file)
    if fetch is None:
        return
    clips = [clip for clip in corpus.clips if clip.media]
    for done, clip in enumerate(clips, start=1):
        with fetch(clip) as original, create(f"{folders[clip.split]}/{clip.name}") as file:
            if PurePosixPath(clip.name).suffix.lower() == PurePosixPath(clip.media).suffix.lower():
                with original.open("rb") as source:
                    shutil.copyfileobj(source, file)
            else:
                write_wav(original, file, clip.name)
        progress("Writing audio", done, len(clips))


def _write_label_files(corpus: Corpus, key: str, create: Create) -> None:
    layout = LAYOUTS[key]
    if not layout.per_split:
        with create(f"captions{layout.suffix}") as file:
            layout.write(corpus, file)
        return
    taken: set[str] = set()
    for split in sorted({clip.split for clip in corpus.clips}):
        part = Corpus([clip for clip in corpus.clips if clip.split == split])
        for language in part.languages:
            stem = layout.per_split.format(split=split or "unsplit", language=language)
            with create(_unique(_safe(stem.replace("/", "_")), layout.suffix, taken)) as file:
                clips = part.where(language=language).clips
                layout.write(Corpus([clip for clip in clips if clip.captions]), file)


def _write_audiofolder(corpus: Corpus, create: Create, *, with_audio: bool) -> dict[str, str]:
    """Returns each split's folder."""
    listed = [clip for clip in corpus.clips if clip.captions and (clip.media or not with_audio)]
    splits = {clip.split for clip in listed}
    by_split = len({_HUB_SPLITS.get(split) for split in splits} - {None}) == len(splits)
    only = min(splits) if by_split and splits else "train"
    folders = {s: s if by_split and s in splits else only for s in ["", *corpus.splits]}
    # Every folder must have the same columns, of the same types, and no column of nulls.
    header, rows = caption_table(Corpus(listed))
    records = [dict(zip(header, row, strict=True)) for row in rows]
    for column in ("duration", "offset"):
        if any(record[column] is None for record in records):
            for record in records:
                del record[column]
    for folder in sorted({folders[split] for split in splits}):
        with create(f"{folder}/metadata.jsonl") as file:
            file.writelines(json_line(r) for r in records if folders[r["split"]] == folder)
    if with_audio and (rest := [c for c in corpus.clips if c.captions and not c.media]):
        with create("captions_without_audio.jsonl") as file:
            write_json_lines(Corpus(rest), file)
    return folders


def _named_for_disk(corpus: Corpus) -> Iterator[ClipRecord]:
    taken = {clip.name.casefold() for clip in corpus.clips if not clip.media}
    for clip in corpus.clips:
        if not clip.media:
            yield clip
            continue
        stem, suffix = clip.name, ""
        if has_media_suffix(clip.name):
            stem, _, suffix = clip.name.rpartition(".")
        *folders, file = [part for part in re.split(r"[/\\]", stem) if part] or ["_"]
        path = "/".join([*map(_safe, folders), _safe(f"{file}_")[:-1]])
        yield replace(clip, name=_unique(path, exported_suffix(f".{suffix}", clip.media), taken))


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
