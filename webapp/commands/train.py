from contextlib import ExitStack
from pathlib import Path
from typing import cast

import click

from annotation.corpus_queries import find_snapshot
from captioning.models import Run, Snapshot
from captioning.systems import scores_of
from captioning.training.api import RunDetailSerializer
from captioning.training.jobs import resume_or_start_run, stopped_run
from captioning.training.model_files import export_model
from earmark.errors import InputError
from earmark.metrics.registry import label_of
from earmark.text.tokens import TOKENIZERS
from ml.manifest import CARD, MANIFEST, WEIGHTS
from ml.training.recipe import DEFAULT_EPOCHS, MODELS, PAPER_FEATURES, Recipe
from webapp.commands.operating import operator_of, running_jobs
from webapp.terminal import json_option, print_json, print_table, warn


@click.command()
@click.argument("slug")
@click.option(
    "--model", type=click.Choice(MODELS), help="attention, unless --features rules it out."
)
@click.option(
    "--features",
    "--encoder",
    default="",
    help="gru: lms128 or fbank64. attention: an encoder's Hugging Face name or folder.",
)
@click.option(
    "--epochs",
    type=int,
    help="By default {attention} (attention) or {gru}.".format(**DEFAULT_EPOCHS),
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option(
    "--plain-loop", is_flag=True, help="gru: encode a clip for each caption, as the paper."
)
@click.option("--language", default="", help="By default the project's.")
@click.option("--tokenizer", type=click.Choice(TOKENIZERS), default="word", show_default=True)
@click.option("--snapshot", "number", type=int, help="By default one of the current data.")
@click.option("--train-split", default="", help="By default train, or Clotho's development.")
@click.option("--dev-split", default="", help="By default dev, or else test or evaluation.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The model's folder.")
@json_option
def command(
    slug: str,
    model: str | None,
    features: str,
    epochs: int | None,
    seed: int,
    plain_loop: bool,
    number: int | None,
    out: Path | None,
    as_json: bool,
    **choices: str,
) -> None:
    """Train a model, and score it on the dev clips.

    If it is stopped, the same command carries on from the last epoch.
    """
    actor = operator_of(slug)
    if features and features not in PAPER_FEATURES and Path(features).is_dir():
        features = str(Path(features).resolve())
    recipe = Recipe.of(model or "", features, epochs, seed, plain_loop)
    if out:
        _prepare_folder(out)
    snapshot = None if number is None else cast(Snapshot, find_snapshot(actor.project, number))
    with ExitStack() as on_exit, running_jobs():
        run = resume_or_start_run(actor=actor, recipe=recipe, snapshot=snapshot, **choices)
        on_exit.callback(_export, run, out)  # Also if only the scoring fails.
        if done := run.history.count():
            click.echo(f"{run} carries on after epoch {done}.", err=True)
        elif (earlier := stopped_run(run)) and earlier.snapshot:
            warn(
                f"{earlier} was stopped, but the data has changed since, so this starts afresh. "
                f"To carry it on instead, add --snapshot {earlier.snapshot.number}."
            )
    if run.system is None:
        warn(f"The model is not scored: no clip in “{run.dev_split}” has audio and captions.")
    if as_json:
        print_json(RunDetailSerializer(run).data)
    else:
        _report(run, out)


def _prepare_folder(out: Path) -> None:
    """Creates and checks the folder before training, so that a wrong one does not cost an hour."""
    out.mkdir(parents=True, exist_ok=True)
    if any((out / name).exists() for name in (CARD, WEIGHTS)) and not (out / MANIFEST).exists():
        raise InputError("%(name)s is not a model's folder, and its files would be lost.", name=out)


def _export(run: Run, out: Path | None) -> None:
    run.refresh_from_db()
    if out and run.has_model:
        export_model(run, out)


def _report(run: Run, out: Path | None) -> None:
    kept = "kept epoch {epoch_kept} of {epochs_run}".format(**run.provenance or {})
    click.echo(f"{run}, {run.name}: {kept}." + (f" The model is in {out}." if out else ""))
    if (result := scores_of(run.system)) and result.scores:
        rows = {
            result.references_name: result.references,
            run.name: result.scores,
            "Deaf baseline": result.deaf,
        }
        print_table(
            ["", *(label for label, row in rows.items() if row)],
            [
                [
                    label_of(c),
                    *(f"{row[c]:.3f}" if c in row else "" for row in rows.values() if row),
                ]
                for c in result.scores
            ],
        )
