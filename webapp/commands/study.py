"""`earmark study`: lists a project's studies, prints their results and closes them."""

import shutil
from pathlib import Path

import click

from annotation.crowds.links import entry_path
from earmark.errors import InputError
from evaluation.audits.actions import keep_rows, kept_file
from evaluation.models import Study
from evaluation.recruiting.crowd import listener_link
from evaluation.studies.api import StudySerializer
from evaluation.studies.jobs import start_analysis
from evaluation.studies.lifecycle import close_study
from evaluation.studies.progress import (
    analysis_is_stale,
    counted_sheets,
    departures,
    is_provisional,
    tally,
)
from evaluation.studies.report import result_of
from projects.files import local_copy
from projects.models import Member
from webapp.commands.agreement import print_result
from webapp.commands.operating import operator_of, running_jobs
from webapp.site import full_address
from webapp.terminal import json_option, print_json, print_table, warn


@click.group()
def command() -> None:
    """List a project's listening studies, print their results, or close them."""


@command.command("list")
@click.argument("slug")
@json_option
def list_studies(slug: str, as_json: bool) -> None:
    """List the studies, the newest first, with their progress and their links for listeners."""
    studies = operator_of(slug).project.studies.defer("analysis")
    if as_json:
        print_json({"studies": [*map(_described, studies)]})
        return
    rows = [
        (
            study.pk,
            study.name,
            study.kind,
            ", ".join(map(str, study.systems.all())),
            "{0.done:,} / {0.wanted:,}".format(tally(study)),
            "closed" if study.closed_at else "open",
        )
        for study in studies
    ]
    print_table(["ID", "Name", "Kind", "Systems", "Sheets", "State"], rows)
    for study in studies:
        if link := _link_of(study):
            click.echo(f"For the listeners of {name_and_id(study)}: {link}")


@command.command()
@click.argument("slug")
@click.argument("number", metavar="ID", type=click.IntRange(1, 2**31 - 1))
@json_option
def results(slug: str, number: int, as_json: bool) -> None:
    """Analyse the ratings so far, and print what `earmark agreement` does."""
    actor = operator_of(slug)
    study = _find(actor, number)
    if analysis_is_stale(study) or not study.analysis:
        with running_jobs():
            start_analysis(actor=actor, study=study)
    _print_results(study, as_json)


@command.command()
@click.argument("slug")
@click.argument("number", metavar="ID", type=click.IntRange(1, 2**31 - 1))
@json_option
def close(slug: str, number: int, as_json: bool) -> None:
    """Hand out no more sheets, and print the results. The study's page can reopen it."""
    actor = operator_of(slug)
    study = _find(actor, number)
    with running_jobs():
        close_study(actor=actor, study=study)
    with running_jobs():
        study.refresh_from_db()
        if analysis_is_stale(study):  # It was closed already.
            start_analysis(actor=actor, study=study)
    if counted_sheets(study).exists():
        _print_results(study, as_json)
    elif as_json:
        print_json({"study": study.pk, "closed": True})
    else:
        click.echo(f"Closed {name_and_id(study)}, which has no ratings.")


@command.command()
@click.argument("slug")
@click.argument("number", metavar="ID", type=click.IntRange(1, 2**31 - 1))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--threshold", type=float, required=True, help="The lowest score that is kept.")
@click.option("--score", "heading", default="", help="The score column, if there are several.")
@json_option
def keep(slug: str, number: int, out: Path, threshold: float, heading: str, as_json: bool) -> None:
    """Write the rows of an audited file that a threshold keeps.

    A file of JSON records or Parquet gives JSON Lines, and any other CSV.
    """
    actor = operator_of(slug)
    study = _find(actor, number)
    with running_jobs():
        job = keep_rows(actor=actor, study=study, threshold=threshold, heading=heading)
    job.refresh_from_db()
    name, stored = kept_file(study)
    with local_copy(stored) as kept:
        shutil.copyfile(kept, out)
    if out.suffix != (suffix := Path(name).suffix):
        warn(f"{out.name} is a {suffix} file, whatever its name.")
    if as_json:
        print_json({"rows": job.result["rows"], "file": str(out)})
    else:
        click.echo(f"Wrote {job.result['rows']:,} rows to {out}.")


def name_and_id(study: Study) -> str:
    """Pages show a study's name, and commands take its ID."""
    return f"“{study.name}” (ID {study.pk})"


def _find(actor: Member, number: int) -> Study:
    if study := actor.project.studies.filter(pk=number).first():
        return study
    raise InputError(
        "%(slug)s has no study %(number)s. `earmark study list` gives their IDs.",
        slug=actor.project.slug,
        number=number,
    )


def _described(study: Study) -> dict[str, object]:
    """As the API does, but with the systems' names."""
    own = {"systems": [*map(str, study.systems.all())], "link": _link_of(study)}
    return {**StudySerializer(study).data, **own}


def _link_of(study: Study) -> str | None:
    link = listener_link(study)
    admits = link and link.is_open and not study.closed_at
    return full_address(entry_path(link.secret)) if link and admits else None


def _print_results(study: Study, as_json: bool) -> None:
    study.refresh_from_db()
    result, provisional = result_of(study), is_provisional(study)
    if provisional:
        warn("Provisional: {0.done:,} of {0.wanted:,} sheets are in.".format(tally(study)))
    for caution in [*departures(study), *result.cautions()]:
        warn(caution)
    if as_json:
        course = {"study": study.pk, "closed": bool(study.closed_at), "provisional": provisional}
        print_json(result.as_json() | course)
    else:
        print_result(result)
