from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import earmark
from earmark.files.choosing import ColumnChoice, parse_mapping, parse_where
from earmark.metrics.registry import METRICS, default_metrics
from earmark.statistics.results.base import Result
from earmark.text.tokens import SCORING_TOKENIZERS
from webapp.terminal import (
    cell_text,
    column_option,
    first_warnings,
    json_option,
    print_figures,
    print_json,
    print_note,
    progress_bar,
    warn,
)


@click.command()
@click.argument("ratings", type=click.Path(path_type=Path))
@click.option("--encoding", help="The file's encoding, if it is not recognised.")
@column_option
@click.option(
    "--where",
    multiple=True,
    metavar="HEADING=VALUE",
    help="Read only these rows; HEADING!=VALUE leaves rows out. May be repeated.",
)
@click.option(
    "--missing", multiple=True, metavar="CODE", help="A code for no answer, such as -99, or none."
)
@click.option(
    "--references",
    type=click.Path(path_type=Path),
    help="A label file, to see how well automatic metrics follow the ratings.",
)
@click.option(
    "--metrics", help=f"Some of {', '.join(METRICS)}.  [default: {','.join(default_metrics())}]"
)
@click.option("--tokenizer", type=click.Choice(SCORING_TOKENIZERS, False), help="[default: word]")
@click.option("--model", default="", help="The sentence model for semantic: a name or a folder.")
@click.option("--language", default="", help="Where the references are in several languages.")
@json_option
def command(
    ratings: Path,
    columns: tuple[str, ...],
    where: tuple[str, ...],
    metrics: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Analyse a table of scores, of votes on pairs or of errors.

    \b
    Scores: clip, system, caption, evaluator, and score or a column for each criterion.
    Pairs:  clip, evaluator, system_a, system_b, caption_a, caption_b, choice (a, b, equal).
    Errors: clip, system, caption, evaluator, hallucinations, omissions.

    References have the system "human". An item column keeps identical captions apart,
    and a source column names each clip's recording. The evaluator may be left out.
    The roles for --column are these columns' names.
    """
    if metrics and not options["references"]:
        raise click.UsageError("--metrics needs --references.")
    choices: list[ColumnChoice] = []

    def on_columns(choice: ColumnChoice) -> None:
        choices.append(choice)
        print_note(choice.notice())

    with first_warnings() as on_warning, progress_bar() as progress:
        result = earmark.agreement(
            ratings,
            columns=parse_mapping(columns),
            where=parse_where(where),
            metrics=metrics or default_metrics(),
            on_warning=on_warning,
            on_columns=on_columns,
            progress=progress,
            **options,
        )
    for caution in result.cautions():
        warn(caution)
    if as_json:
        print_json(result.as_json() | {"columns": [*map(asdict, choices)]})
    else:
        print_result(result)
        if methods := result.methods():
            click.echo(f"\nMethods\n{methods}")


def print_result(result: Result) -> None:
    _print(result)
    if result.trusted:
        click.echo(f"\nWithout the marked listeners ({', '.join(result.marked_evaluators)}):")
        _print(result.trusted)


def _print(result: Result) -> None:
    click.echo("\n".join([result.verdict(), *result.explanation()]))
    recordings = f" Recordings: {result.recordings}." if result.has_shared_recordings else ""
    click.echo(
        f"Ratings: {result.ratings}, and {result.missing} missing. Clips: {result.clips}."
        f"{recordings} Listeners: {result.evaluators or 'unknown'}."
    )
    for table in result.tables() + result.details() + result.metric_tables():
        click.echo(f"\n{table.title}")
        labels = sum(not is_figure for _, is_figure in table.shown_header[:2])
        print_figures(table.header, [list(map(cell_text, row)) for row in table.rows], labels)
        click.echo(table.note)
