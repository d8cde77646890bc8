from typing import cast

import click

from annotation.corpus_queries import find_snapshot, reference_captions
from captioning.captioners.choices import choose
from captioning.captioners.jobs import start_system
from captioning.models import Snapshot
from captioning.snapshots.freezing import take_snapshot
from captioning.systems import scores_of
from earmark.files.values import usual_code
from earmark.services.captioners.answers import Usage
from webapp.commands.operating import operator_of, running_jobs
from webapp.terminal import json_option, print_json, print_note, warn_of_first


@click.command()
@click.argument("slug")
@click.argument("captioner")
@click.option("--prompt", default="", help="Replaces a service's own prompt.")
@click.option("--name", default="", help="The system's name. By default, the captioner's.")
@click.option("--snapshot", "number", type=int, help="By default, one of the current data.")
@click.option("--split", default="", help="By default, the one that is scored on.")
@click.option(
    "--all-clips", is_flag=True, help="Caption every clip, and make no snapshot or split."
)
@click.option("--language", default="", help="By default, the project's.")
@click.option("--retry-failed", is_flag=True, help="Ask again for what was refused before.")
@json_option
def command(
    slug: str,
    captioner: str,
    prompt: str,
    name: str,
    number: int | None,
    split: str,
    all_clips: bool,
    language: str,
    retry_failed: bool,
    as_json: bool,
) -> None:
    """Have CAPTIONER caption a split, and score the result as a system.

    CAPTIONER is a name in captioners.toml, or run:N for a model that was trained here. In a
    project without captions it captions every clip.
    """
    if number and all_clips:
        raise click.UsageError("Give --snapshot or --all-clips, but not both.")
    actor = operator_of(slug)
    with running_jobs():
        choice = choose(actor.project, captioner, usual_code(language), prompt)
        print_note(choice.open(actor.project).notice)
        snapshot: object = None
        if number:
            snapshot = find_snapshot(actor.project, number)
        elif reference_captions(actor.project).exists() and not all_clips:
            snapshot = take_snapshot(actor=actor, for_captions_only=True)
        job = start_system(
            actor=actor,
            choice=choice,
            snapshot=cast(Snapshot | None, snapshot),
            split=split,
            name=name,
            retry_failed=retry_failed,
        )
    system = actor.project.systems.get(job=job)
    failed = system.captions.filter(error__isnull=False).select_related("clip")
    warn_of_first(f"{caption.clip} has no caption. {caption.reason}" for caption in failed)
    if as_json:
        print_json({"name": system.name, **job.result})
    else:
        done = "Added and scored" if scores_of(system) else "Added"
        click.echo(f"{done} the system {system}. {Usage(**system.details['usage'])}")
