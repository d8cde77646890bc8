"""`earmark stats` and `earmark snapshot`."""

from collections.abc import Mapping
from typing import Any

import click

from annotation.corpus_queries import generated_captions
from annotation.dataset.overview import TOP_TAGS
from annotation.dataset.selection import select
from annotation.dataset.statistics import Description, Summary
from captioning.snapshots.api import SnapshotSerializer
from captioning.snapshots.freezing import take_snapshot
from earmark.text.tokens import TOKENIZERS
from webapp.commands.operating import operator_of
from webapp.terminal import json_option, print_json, print_table, warn

COLUMNS = {
    "clips": "Clips",
    "hours": "Hours",
    "captions": "Captions",
    "mean_tokens": "Mean",
    "max_tokens": "Max",
    "min_tokens": "Min",
    "vocabulary": "Words",
    "distinct_sentences": "Distinct",
}


@click.command()
@click.argument("slug")
@click.option("--tokenizer", type=click.Choice(TOKENIZERS), default="word", show_default=True)
@click.option("--language", default="", help="By default, the project's.")
@click.option("--snapshot", type=int, help="A snapshot's number; by default, the current data.")
@click.option("--scene", default="", help="Only this scene.")
@click.option("--split", default="", help="Only this split.")
@json_option
def stats(slug: str, as_json: bool, **filters: Any) -> None:
    """Describe a project's captions: sizes, lengths, words and tags."""
    description = select(operator_of(slug).project, **filters).compute()
    if as_json:
        print_json(description.as_json())
    else:
        _print(description)


def _print(description: Description) -> None:
    click.echo(f"Language {description.language}, lengths in {description.tokenizer} tokens")
    _print_summaries("Split", {**description.splits, "(all)": description.overall})
    if len(description.scenes) > 1:
        _print_summaries("Scene", description.scenes)
    if (events := description.overall.events) is not None:
        click.echo(f"{events:,} events with {description.overall.spans:,} spans")
    if (timed := description.overall.timed_clips) < description.overall.clips:
        click.echo(f"The hours count only the {timed} clips whose duration is known")
    for split, unseen in description.unseen.items():
        click.echo(
            f"Words in {split} that never occur in {description.training_split}: "
            f"{len(unseen.words)}, or {unseen.share:.1%} of its tokens"
        )
    for question, counts in description.tags.items():
        if rows := [(row.tag, row.count, f"{row.share:.2%}") for row in counts[:TOP_TAGS]]:
            print_table([question, "Mentions", "Share"], rows)


def _print_summaries(kind: str, summaries: Mapping[str, Summary]) -> None:
    rows = ([name, *map(summary.as_json().get, COLUMNS)] for name, summary in summaries.items())
    print_table([kind, *COLUMNS.values()], rows)


@click.command("snapshot")
@click.argument("slug")
@click.option("--scene", "scenes", multiple=True, help="Only this scene; may be repeated.")
@click.option("--with-generated", is_flag=True, help="Let a machine's captions be references.")
@json_option
def freeze(slug: str, scenes: tuple[str, ...], with_generated: bool, as_json: bool) -> None:
    """Freeze the captioned clips, and split those that have no split yet."""
    actor = operator_of(slug)
    snapshot = take_snapshot(actor=actor, scenes=scenes, with_generated=with_generated)
    if not snapshot.generated_captions and (count := generated_captions(actor.project).count()):
        warn(f"Captions left out because a machine wrote them: {count:,}.")
    if snapshot.leaking_clips:
        warn(f"{snapshot.leaking_clips} clips share a recording with a clip in another split.")
    if as_json:
        print_json(SnapshotSerializer(snapshot).data)
    else:
        click.echo(f"{snapshot}, digest {snapshot.digest}")
        print_table(["Split", "Clips"], sorted(snapshot.splits.items()))
