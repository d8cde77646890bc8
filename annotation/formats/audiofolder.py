"""Hugging Face's AudioFolder, which the datasets library reads by the names of its folders."""

import re
from collections.abc import Iterator, Mapping

from annotation.corpus import ClipRecord, Corpus
from annotation.formats.writers import caption_table, json_line, json_lines

FILES_IN_A_FOLDER = 9_000  # The Hub takes 10,000 entries, which include subfolders.

# It takes these words for splits, at any depth, and passes over folders that have none of them.
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "dev", "val"], "validation"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}


def split_folders(corpus: Corpus, with_audio: bool) -> dict[str, str]:
    """A folder for each split if the library can tell them all apart, and otherwise one for all."""
    splits = {clip.split for clip in _listed(corpus, with_audio)}
    if not splits or "" in splits:  # Clips without a split yet must not drag dev into train.
        splits = splits - {""} | (set() if "training" in splits else {"train"})
    if len({_SPLITS.get(split) for split in splits} - {None}) < len(splits):
        splits = {"train"}
    rest = min(splits, key=lambda split: (_SPLITS[split] != "train", split))
    return {split: split if split in splits else rest for split in ["", *corpus.splits]}


def suggests_another_split(folder: str, home: str) -> bool:
    """Whether the library would take `folder`, inside `home`, for a split of its own."""
    named = {_SPLITS[word] for word in re.split(r"[-._ 0-9]", folder) if word in _SPLITS}
    return home in _SPLITS and bool(named - {_SPLITS[home]})


def metadata_files(
    corpus: Corpus, folders: Mapping[str, str], with_audio: bool
) -> Iterator[tuple[str, bytes]]:
    """Each file's name and contents."""
    for name, lines in metadata_lines(corpus, folders, with_audio):
        yield name, b"".join(lines)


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


def _listed(corpus: Corpus, with_audio: bool) -> Iterator[ClipRecord]:
    return (clip for clip in corpus.clips if clip.captions and (clip.media or not with_audio))
