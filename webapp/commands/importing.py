import shlex
from pathlib import Path
from typing import Any

import click
from django.core.exceptions import ValidationError

from annotation.importing.actions import undo_import
from annotation.importing.pipeline import import_paths
from annotation.importing.report import WARNINGS, ImportReport, Outcome
from annotation.importing.undoing import preview_undo
from annotation.models import Import
from earmark.files.choosing import ColumnChoice, parse_mapping, parse_where
from earmark.messages import MAX_LISTED
from earmark.tables import ENCODING
from projects.errors import explain
from projects.models import Member
from webapp.commands.operating import operator_of, running_jobs
from webapp.terminal import (
    column_option,
    json_option,
    print_json,
    print_note,
    print_table,
    progress_bar,
    warn,
)


@click.command()
@click.argument("slug")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--language", default="", help="Of captions that name none. [default: the project's]")
@click.option("--split", default="", help="For clips that have none.")
@click.option("--scene", default="", help="For clips that have none.")
@click.option(
    "--encoding", default="", help="Of label files and names in zips. [default: recognised]"
)
@click.option("--cut", type=float, metavar="SECONDS", help="Cut longer recordings into clips.")
@click.option(
    "--times",
    type=click.Choice(Import.Times.values),
    help="Read times as events of whole clips, which makes the project timed, or as parts of "
    "recordings. [default: events in a timed project]",
)
@column_option
@click.option(
    "--where",
    multiple=True,
    metavar="HEADING=VALUE",
    help="Read only these rows, or with != all others; may be repeated.",
)
@click.option(
    "--leave-out",
    "left_out",
    multiple=True,
    metavar="FILE",
    help="A file of a folder or zip not to import, by the path that messages give it.",
)
@click.option("--dry-run", is_flag=True, help="Show what would happen, and store nothing.")
@click.option(
    "--report",
    "report_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write what became of every row to this CSV file.",
)
@click.option("--undo", type=int, metavar="NUMBER", help="Take back an earlier import instead.")
@json_option
def command(
    slug: str,
    paths: tuple[Path, ...],
    columns: tuple[str, ...],
    where: tuple[str, ...],
    left_out: tuple[str, ...],
    report_file: Path | None,
    undo: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Add recordings, folders, zips and label files. What is already there is left alone."""
    actor = operator_of(slug)
    if bool(paths) == (undo is not None):
        raise click.UsageError("Name the files to import, or give --undo alone.")
    if undo is not None:
        return _undo(actor, undo, dry_run=options["dry_run"], as_json=as_json)
    options["times"] = options["times"] or ""
    options["columns"] = {"*": parse_mapping(columns)} if columns else {}
    options["where"] = {"*": parse_where(where)} if where else {}
    try:
        with progress_bar() as progress:
            batch, report = import_paths(
                actor=actor,
                paths=paths,
                progress=progress,
                left_out=[*left_out],
                **options,
            )
    except ValidationError as error:
        raise click.ClickException(explain(error)) from error
    if report_file:
        with report_file.open("w", encoding=ENCODING, newline="") as stream:
            report.write(stream)
    _print_columns(report)
    _print_warnings(report)
    if report.timed_files and not (batch.reads_events or batch.times):
        undo_first = f"undo import {batch.pk} and " if batch.pk else ""
        print_note(
            "These labels have times. To read them as events of whole clips, which makes the "
            f"project timed, {undo_first}add --times events."
        )
    if as_json:
        print_json({"import": batch.pk, **report.summary()})
    else:
        _print_summary(batch.pk, report)
    if errors := _errors(report):
        raise click.ClickException("\nError: ".join(errors))
    return None


def _errors(report: ImportReport) -> list[str]:
    """Why files were refused. A question comes with the command that answers it."""
    command = shlex.join(click.get_current_context().meta.get("command", ["earmark", "import"]))
    questions = {table["name"]: table["question"] for table in report.tables if "question" in table}
    errors = []
    summary = report.summary()
    for line in summary["examples"].get(Outcome.REFUSED, [])[:MAX_LISTED]:
        if question := questions.get(line["file"]):
            advice = question["advice"].replace("\n  COMMAND ", f"\n  {command} ")
            leave_out = shlex.join(["--leave-out", line["file"]])
            errors.append(f"{line['detail']}\n{advice}\nOr import the rest with {leave_out}.")
        else:
            errors.append(line["detail"])
    errors += _rest(summary["counts"][Outcome.REFUSED])
    if questions:
        errors.append("Nothing is imported while a file needs an answer.")
    return errors


def _undo(actor: Member, number: int, *, dry_run: bool, as_json: bool) -> None:
    batch = actor.project.imports.filter(pk=number).first()
    if batch is None:
        raise click.ClickException(f"There is no import {number} in {actor.project.slug}.")
    if dry_run:
        counts = preview_undo(batch)
    else:
        with running_jobs():
            job = undo_import(actor=actor, batch=batch)
        counts = job.result
    if as_json:
        print_json({"undone": None if dry_run else number, "counts": counts})
    else:
        title = f"Undoing import {number} (preview)" if dry_run else f"Undid import {number}"
        rows = [(key.replace("_", " ").capitalize(), f"{n:,}") for key, n in counts.items() if n]
        print_table([title, ""], rows)


def _print_columns(report: ImportReport) -> None:
    for table in report.tables:
        if "layout" in table:
            roles = {column["heading"]: column["role"] for column in table["columns"]}
            read = {heading: role for heading, role in roles.items() if role}
            left = [heading for heading in roles if heading not in read]
            print_note(ColumnChoice(table["name"], read, left).notice())


def _print_warnings(report: ImportReport) -> None:
    summary = report.summary()
    for outcome in WARNINGS:
        shown = [line["detail"] for line in summary["examples"].get(outcome, [])[:MAX_LISTED]]
        for text in (*shown, *_rest(summary["counts"][outcome])):
            warn(text)


def _rest(count: int) -> list[str]:
    more = count - MAX_LISTED
    return [f"and {more:,} more like these; --report lists them all."] if more > 0 else []


def _print_summary(number: int | None, report: ImportReport) -> None:
    for table in report.tables:
        if "layout" in table:
            split = f", split {table['split']}" if table["split"] else ""
            click.echo(f"{table['name']}: layout {table['layout']}, {table['language']}{split}")
    counts = report.summary()["counts"]
    title = f"Import {number}" if number else "Preview (nothing was stored)"
    rows = [(str(outcome.label), counts[outcome]) for outcome in Outcome]
    rows += [("New events", report.events), ("New spans", report.spans)]
    print_table([title, ""], [(label, f"{count:,}") for label, count in rows if count])
