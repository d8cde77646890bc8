"""Hugging Face's AudioFolder, with a folder for each split."""

import re
from collections.abc import Iterator, Mapping

from annotation.corpus import ClipRecord, Corpus
from annotation.formats.writers import caption_table, json_line, json_lines
from earmark.messages import Message

UNCAPTIONED = "uncaptioned"  # The folder for the audio of splits that have no captions.
FILES_IN_A_FOLDER = 9_000  # The Hub takes 10,000 entries, which include subfolders.

# It takes these words for splits, at any depth, and passes over folders that have none of them.
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "dev", "val"], "validation"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}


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


def warn(corpus: Corpus, with_audio: bool) -> Message | None:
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
    listed = Corpus.of(_listed(corpus, with_audio))
    # Every split must have columns of the same types.
    times = ("duration", "offset", "end")
    incomplete = {key for clip in listed.clips for key in times if getattr(clip, key) is None}

    def lines(folder: str) -> Iterator[bytes]:
        header, rows = caption_table(listed)
        for row in rows:
            record = {k: v for k, v in zip(header, row, strict=True) if k not in incomplete}
            if folders[record["split"]] == folder:
                yield json_line(record)

    for folder in sorted({folders[clip.split] for clip in listed.clips}):
        yield f"{folder}/metadata.jsonl", lines(folder)
    rest = Corpus.of(c for c in corpus.clips if with_audio and c.captions and not c.media)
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
