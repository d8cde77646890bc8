import click

from annotation.sources import generated_captions
from captioning.snapshots.api import SnapshotSerializer
from captioning.snapshots.freezing import take_snapshot
from webapp.commands.operating import operator_of
from webapp.terminal import json_option, print_json, print_table, warn


@click.command()
@click.argument("slug")
@click.option("--scene", "scenes", multiple=True, help="Only this scene; may be repeated.")
@click.option("--with-generated", is_flag=True, help="Let a machine's captions be references.")
@json_option
def command(slug: str, scenes: tuple[str, ...], with_generated: bool, as_json: bool) -> None:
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
