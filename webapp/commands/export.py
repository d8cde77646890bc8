import os
import shutil
from pathlib import Path
from typing import Any

import click

from annotation.corpus import Corpus
from annotation.exporting.actions import open_dataset
from annotation.exporting.layouts import AUDIOFOLDER
from annotation.exporting.timed_layouts import ALL_LAYOUTS, EVENTS, only_with_events
from annotation.exporting.writing import Dataset
from webapp.commands.operating import operator_of
from webapp.terminal import json_option, print_json, progress_bar, warn

_BY_SUFFIX = {".xlsx": "xlsx", ".jsonl": "jsonl"}


@click.command()
@click.argument("slug")
@click.argument("out")
@click.option("--format", "layout", type=click.Choice(list(ALL_LAYOUTS)), help="[default: csv]")
@click.option("--audio/--no-audio", default=None, help="[default: only for audiofolder]")
@click.option("--snapshot", type=int, metavar="NUMBER", help="[default: the current data]")
@click.option("--language", default="", help="Only captions in this language.")
@click.option("--split", default="", help="Only clips of this split.")
@click.option("--scene", default="", help="Only clips of this scene.")
@json_option
def command(
    slug: str, out: str, layout: str | None, audio: bool | None, as_json: bool, **choices: Any
) -> None:
    """Write a project's data, with its dataset card.

    OUT is one label file, unless it ends in .zip or a slash, is a folder, or is to hold audio.
    Audacity and WebVTT have a file for each clip and rater, so OUT is a zip or a folder.
    """
    path = Path(out)
    layout = layout or _BY_SUFFIX.get(path.suffix.lower(), "csv")
    audio = layout == AUDIOFOLDER if audio is None else audio
    dataset = open_dataset(actor=operator_of(slug), layout=layout, with_audio=audio, **choices)
    corpus, is_one_file = dataset.corpus, False
    is_folder = audio or layout == AUDIOFOLDER or out.endswith(("/", os.sep)) or path.is_dir()
    if dataset.needs_folder and path.suffix.lower() == dataset.layout.suffix and not is_folder:
        raise click.ClickException(
            f"{dataset.layout.title} has a file for each clip and rater. Name a folder or a zip."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        if path.suffix.lower() == ".zip":
            dataset.write_zip(path, progress)
        elif is_folder or dataset.needs_folder or (dataset.layout.per_caption and not path.suffix):
            if path.is_file() or (path.is_dir() and any(path.iterdir())):
                raise click.ClickException(f"{path} is in the way. Name a new or an empty folder.")
            dataset.write_folder(path, progress)
        else:
            corpus, is_one_file = _write_one_file(dataset, path), True
    for warning in dataset.warnings(as_one_file=is_one_file):
        warn(warning)
    captions, recordings = corpus.counts.captions, corpus.counts.recordings if audio else 0
    if audio and (silent := len(corpus.clips) - recordings - corpus.counts.private):
        warn(f"{silent:,} clips have no audio.")
    if as_json:
        counts = {"clips": len(corpus.clips), "captions": captions, "recordings": recordings}
        print_json({"path": str(path), "format": layout, **counts})
    else:
        click.echo(f"Wrote {captions:,} captions and {recordings:,} recordings to {path}", err=True)


def _write_one_file(dataset: Dataset, path: Path) -> Corpus:
    corpus = dataset.one_file_corpus
    if corpus is not dataset.corpus:
        warn(
            f"One file in this layout holds one language, here {corpus.languages[0]}. "
            "Choose another with --language, or export all to a folder or a zip."
        )
    if dataset.export.layout == EVENTS:
        corpus = only_with_events(corpus)
    with dataset.open_one_file() as written, path.open("wb") as file:
        shutil.copyfileobj(written, file)
    if path.is_file() and not path.is_symlink():  # Not beside /dev/stdout.
        path.with_name(f"{path.stem}.card.md").write_text(dataset.card(corpus), encoding="utf-8")
    return corpus
