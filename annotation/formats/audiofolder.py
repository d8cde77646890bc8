"""Hugging Face's AudioFolder, which the datasets library reads by the names of its folders."""

import io
import re
from collections.abc import Iterator, Mapping

from annotation.corpus import ClipRecord, Corpus
from annotation.formats.writers import caption_table, json_line, write_json_lines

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
    header, rows = caption_table(Corpus(_listed(corpus, with_audio)))
    records = [dict(zip(header, row, strict=True)) for row in rows]
    for column in ("duration", "offset", "end"):  # Every split must have columns of the same types.
        if any(record[column] is None for record in records):
            for record in records:
                del record[column]
    for folder in sorted({folders[record["split"]] for record in records}):
        own = (record for record in records if folders[record["split"]] == folder)
        yield f"{folder}/metadata.jsonl", b"".join(map(json_line, own))
    if with_audio and (rest := [c for c in corpus.clips if c.captions and not c.media]):
        write_json_lines(Corpus(rest), file := io.BytesIO())
        yield "captions_without_audio.jsonl", file.getvalue()


def _listed(corpus: Corpus, with_audio: bool) -> list[ClipRecord]:
    return [clip for clip in corpus.clips if clip.captions and (clip.media or not with_audio)]
