"""Writes a whole dataset as a folder or a zip: label files, audio and the dataset card."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from annotation.corpus import ClipRecord, Corpus
from annotation.exporting.layouts import (
    AUDIOFOLDER,
    caption_table,
    json_line,
    json_lines,
    write_clips,
    write_table,
)
from annotation.exporting.timed_layouts import ALL_LAYOUTS, EVENTS, with_distinct_raters
from earmark.audio.sounds import has_media_suffix
from earmark.messages import Message
from earmark.progress import Progress, no_progress
from projects.media.names import PLAIN_AUDIO

Create = Callable[[str], AbstractContextManager[IO[bytes]]]  # Opens a new file by relative name.
Fetch = Callable[[ClipRecord], AbstractContextManager[Path]]  # A clip's original, on this disk.

_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]|^\.|^__|[. ]$')
_LONGEST_PART = 200  # In bytes; file systems allow 255.

UNCAPTIONED = "uncaptioned"  # The folder for the audio of splits that have no captions.
FILES_IN_A_FOLDER = 9_000  # The Hub takes 10,000 entries, which include subfolders.

# The datasets library takes these for splits, at any depth, and skips folders without them.
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "dev", "val"], "validation"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}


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
        corpus = Corpus(_named_for_disk(corpus, folders, for_hub=layout == AUDIOFOLDER))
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
    for done, clip in enumerate((clip for clip in corpus.clips if clip.media), start=1):
        with fetch(clip) as original, create(f"{folders[clip.split]}/{clip.name}") as file:
            if PurePosixPath(clip.name).suffix.lower() == PurePosixPath(clip.media).suffix.lower():
                with original.open("rb") as source:
                    shutil.copyfileobj(source, file)
            else:
                copy_as_wav(original, file, clip.name)
        progress("Writing audio", done, corpus.counts.recordings)


def split_files(corpus: Corpus, layout: str) -> Iterator[tuple[str, Corpus]]:
    """The name and the contents of the file for each split and language."""
    for split in sorted(corpus.counts.splits):
        part = Corpus(clip for clip in corpus.clips if clip.split == split)
        for language in part.languages:
            stem = ALL_LAYOUTS[layout].per_split.format(split=split or "unsplit", language=language)
            own = part if len(part.languages) == 1 else part.where(language=language, timed=True)
            yield stem, Corpus(c for c in own.clips if c.captions) if own.counts.sizes[0] else own


def _write_label_files(corpus: Corpus, key: str, create: Create) -> None:
    layout, taken = ALL_LAYOUTS[key], set[str]()
    parts: Iterable[tuple[str, Corpus]] = [(EVENTS if key == EVENTS else "captions", corpus)]
    if layout.per_split:
        parts = ((_safe(stem.replace("/", "_")), part) for stem, part in split_files(corpus, key))
    elif layout.per_caption:
        parts = _caption_files(corpus)
        with create("captions.csv") as file:  # For all that such files cannot hold.
            write_table(corpus, file)
    elif key == EVENTS:
        rest = Corpus(
            replace(clip, captions=[caption for caption in clip.captions if not caption.events])
            for clip in corpus.clips
        )
        if rest.languages:
            with create("captions_without_events.csv") as file:
                write_table(rest, file)
    for stem, part in parts:
        with create(_unique(stem, layout.suffix, taken)) as file:
            layout.write(part, file)


def _caption_files(corpus: Corpus) -> Iterator[tuple[str, Corpus]]:
    """Each caption that has events, under its clip's name in a folder of its language and rater."""
    for clip in corpus.clips:
        folders, file = _path_of(clip)
        for rater, caption in with_distinct_raters(clip):
            own = [caption.language, rater.replace("/", "_").replace("\\", "_")]
            if caption.events:
                path = "/".join(map(_safe, ["labels", *filter(None, own), *folders, file]))
                yield path, Corpus([replace(clip, captions=[caption])])


def _path_of(clip: ClipRecord) -> tuple[list[str], str]:
    """The folders in a clip's name, and the rest of it without a recording's suffix."""
    stem = clip.name.rpartition(".")[0] if has_media_suffix(clip.name) else clip.name
    *folders, file = [part for part in re.split(r"[/\\]", stem) if part] or ["_"]
    return folders, file


def _named_for_disk(
    corpus: Corpus, folder_of: Mapping[str, str], *, for_hub: bool
) -> Iterator[ClipRecord]:
    files_in: Counter[tuple[str, ...]] = Counter()
    taken = {clip.name.casefold() for clip in corpus.clips if not clip.media}
    for clip in corpus.clips:
        if not clip.media:
            yield clip
            continue
        suffix = clip.name.rpartition(".")[2] if has_media_suffix(clip.name) else ""
        folders, file = _path_of(clip)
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


def exported_suffix(own: str, original: str) -> str:
    """The clip's own suffix if the original can be copied under it."""
    suffix = PurePosixPath(original).suffix.lower()
    return own if suffix == own.lower() and suffix in PLAIN_AUDIO else ".wav"


def copy_as_wav(original: Path, file: IO[bytes], name: str) -> None:
    """Decodes `original` to 16-bit WAV at its own rate, in at most two channels."""
    # FFmpeg loads slower than most exports are written.
    from earmark.audio.decoding import decode, open_media, sound_track, write_wav

    # The header is mended at the end, which a file inside a zip does not allow.
    with open_media(original, name) as container, tempfile.TemporaryFile() as scratch:
        track = sound_track(container)
        channels = min(track.channels, 2)
        write_wav(scratch, decode(container, track.rate, channels), track.rate, channels)
        scratch.seek(0)
        shutil.copyfileobj(scratch, file)


# Hugging Face's AudioFolder has a folder for each split.


def split_folders(corpus: Corpus, with_audio: bool) -> dict[str, str]:
    """Each split's folder, by the split's name. Clips without a split go with the training set."""
    splits = {clip.split for clip in _listed(corpus, with_audio)} or {"", *corpus.splits}
    folders: dict[str, str] = {}
    taken = {UNCAPTIONED, "all"}  # The library keeps `all` for itself.
    for split in sorted(splits - {""}):
        # The library takes only letters, digits and underscores in a split's name.
        name = re.sub(r"\W+", "_", split[:50]).strip("_") or "split"
        while name.casefold() in taken:
            name += "_"
        folders[split] = name
        taken.add(name.casefold())
    training = (name for name in folders.values() if _SPLITS.get(name.casefold()) == "train")
    folders[""] = next(training, "train") if "" in splits else UNCAPTIONED
    return dict.fromkeys(corpus.splits, UNCAPTIONED) | folders


def split_paths(corpus: Corpus, with_audio: bool) -> dict[str, str]:
    """The files of each split, for the card. Usual splits get the library's own names for them."""
    folders = _listed_folders(corpus, with_audio)
    is_usual = _are_told_apart(folders)
    return {_SPLITS[folder] if is_usual else folder: f"{folder}/**" for folder in folders}


def unusual_splits_warning(corpus: Corpus, with_audio: bool) -> Message | None:
    if _are_told_apart(_listed_folders(corpus, with_audio)):
        return None
    return Message(
        "Some splits have unusual names. Open this with load_dataset(FOLDER), which finds them in "
        "the dataset card. load_dataset('audiofolder') would merge them or leave them out."
    )


def suggests_another_split(folder: str, home: str) -> bool:
    """Whether the library would take `folder`, inside `home`, for a split of its own."""
    named = {_SPLITS[word] for word in re.split(r"[-._ 0-9]", folder) if word in _SPLITS}
    return bool(named - {_SPLITS.get(home)})


def metadata_lines(
    corpus: Corpus, folders: Mapping[str, str], with_audio: bool
) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each file's name and lines."""
    listed = Corpus(_listed(corpus, with_audio))
    # Every split must have columns of the same types.
    times = ("duration", "offset", "end")
    incomplete = {key for clip in listed.clips for key in times if getattr(clip, key) is None}
    homes = {folders[clip.split] for clip in listed.clips}
    timed = {folders[clip.split] for clip in listed.clips for c in clip.captions if c.events}

    def lines(folder: str) -> Iterator[bytes]:
        header, rows = caption_table(listed, nested=timed == homes)  # Empty lists have no type.
        for row in rows:
            record = {k: v for k, v in zip(header, row, strict=True) if k not in incomplete}
            if folders[record["split"]] == folder:
                yield json_line(record)

    for folder in sorted(homes):
        yield f"{folder}/metadata.jsonl", lines(folder)
    rest = Corpus(c for c in corpus.clips if with_audio and c.captions and not c.media)
    if rest.clips:
        yield "captions_without_audio.jsonl", json_lines(rest)


def _listed_folders(corpus: Corpus, with_audio: bool) -> list[str]:
    folders = split_folders(corpus, with_audio)
    return sorted({folders[clip.split] for clip in _listed(corpus, with_audio)})


def _are_told_apart(folders: list[str]) -> bool:
    """Whether the library takes each folder for a different split, by its name alone."""
    return len({_SPLITS.get(folder) for folder in folders} - {None}) == len(folders)


def _listed(corpus: Corpus, with_audio: bool) -> Iterator[ClipRecord]:
    return (clip for clip in corpus.clips if clip.captions and (clip.media or not with_audio))
