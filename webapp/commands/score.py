from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import earmark
from earmark.files.choosing import ColumnChoice, parse_mapping, parse_where
from earmark.metrics.judge import judge_notices
from earmark.metrics.measure import PRESETS
from earmark.metrics.registry import MATCHES, METRICS, TIMED_METRICS, default_metrics, parse_metrics
from earmark.metrics.sentences import PROTOCOLS
from earmark.scoring.findings import Findings
from earmark.scoring.tables import commonest_table, systems_per_clip
from earmark.tables import ENCODING, FORMATS, write_csv
from earmark.text.tokens import SCORING_TOKENIZERS
from webapp.terminal import (
    column_option,
    first_warnings,
    json_option,
    print_json,
    print_note,
    print_scores,
    print_table,
    progress_bar,
    warn,
)

INPUT = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command()
@click.argument("references", type=INPUT)
@click.option(
    "--candidates",
    type=INPUT,
    multiple=True,
    help="A system's captions, one for each clip; may be repeated.",
)
@click.option(
    "--train",
    type=INPUT,
    help="Training captions, to choose the deaf baseline from.  [default: other clips' references]",
)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS), False),
    help="DCASE's protocol, tokenizer and metrics, which give the numbers of other papers.",
)
@click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS, False),
    help="[default: paper; coco with one reference for each clip]",
)
@click.option("--tokenizer", type=click.Choice(SCORING_TOKENIZERS, False), help="[default: word]")
@click.option(
    "--metrics",
    help=f"Some of {', '.join(METRICS)}.  [default: {','.join(default_metrics())}; "
    f"{','.join(TIMED_METRICS)} where a system finds its own spans]",
)
@click.option(
    "--match",
    type=click.Choice(MATCHES, False),
    help="How events' sentences are compared.  [default: semantic; words in the light install]",
)
@click.option(
    "--collar",
    type=float,
    metavar="SECONDS",
    help="How far off a span's start or end may be, for event_f1.  [default: 1]",
)
@click.option(
    "--segment",
    type=float,
    metavar="SECONDS",
    help="The length of segment_f1's segments.  [default: 1]",
)
@click.option("--model", default="", help="The sentence model of semantic, support and --match.")
@click.option("--judge", default="", help="The service in captioners.toml for judge's scores.")
@click.option("--audio", type=INPUT, help="The folder of recordings, for judge_audio.")
@click.option("--split", default="", help="Score only this split of REFERENCES.")
@click.option("--train-split", default="", help="The split of --train.  [default: train]")
@click.option("--language", default="", help="Where a file has captions in several languages.")
@click.option("--encoding", help="The files' text encoding, if it is not recognised.")
@column_option
@click.option(
    "--where",
    multiple=True,
    metavar="HEADING=VALUE",
    help="Read only these rows of each file that has the column; HEADING!=VALUE leaves rows out.",
)
@click.option("--with-generated", is_flag=True, help="Let a machine's captions be references.")
@click.option("--with-drafted", is_flag=True, help="Score systems on references that they drafted.")
@click.option("--per-clip", type=OUTPUT, help="Write each clip's scores to this CSV file.")
@click.option("--table", type=OUTPUT, help="Write the table to this .tex, .md or .csv file.")
@click.option("--percent", is_flag=True, help="Multiply the table's scores by 100.")
@click.option("--intervals/--no-intervals", default=True, help="Show the table's intervals.")
@json_option
def command(
    references: Path,
    candidates: tuple[Path, ...],
    metrics: str | None,
    judge: str,
    audio: Path | None,
    columns: tuple[str, ...],
    where: tuple[str, ...],
    per_clip: Path | None,
    table: Path | None,
    percent: bool,
    intervals: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score captions against the references in a label file, beside people and two controls.

    The default protocol leaves out one reference at a time, so its numbers are not those of other
    papers. For theirs, use --preset dcase.

    The roles for --column are file_name, reference, caption_predicted, score, and those of
    `import`. Further columns of numbers in a system's file are read as its per-clip scores.
    """
    taken = {path.resolve() for path in (references, *candidates, options["train"]) if path}
    for flag, path in {"--per-clip": per_clip, "--table": table}.items():
        if path and not path.parent.is_dir():
            raise click.BadParameter(f"There is no folder {path.parent}.", param_hint=flag)
        if path and path.resolve() in taken:
            raise click.BadParameter("That would overwrite an input or output.", param_hint=flag)
        taken |= {path.resolve()} if path else set()
    if table and table.suffix[1:].lower() not in FORMATS:
        raise click.BadParameter("Its name must end in .tex, .md or .csv.", param_hint="--table")
    choices: list[ColumnChoice] = []

    def on_columns(choice: ColumnChoice) -> None:
        choices.append(choice)
        print_note(choice.notice())

    for _, notice in judge_notices(parse_metrics(metrics) if metrics else default_metrics(), judge):
        print_note(notice)
    with first_warnings() as on_warning, progress_bar() as progress:
        result = earmark.score(
            candidates,
            references,
            metrics=metrics,
            default_metrics=default_metrics(),
            settings={"judge": {"service": judge, "audio": audio}},
            columns=parse_mapping(columns),
            where=parse_where(where),
            on_warning=on_warning,
            on_columns=on_columns,
            progress=progress,
            **options,
        )

    findings = Findings(result.comparison)
    notes = [findings.verdict()] * bool(candidates) + findings.call_outs()
    if as_json:
        for finding in notes:
            if finding.tone == "warning":
                warn(finding.text)
        print_json(result.as_json() | {"columns": [*map(asdict, choices)]})
    else:
        click.echo("\n".join(finding.text for finding in notes))  # Before any number is quoted.
        print_scores(result.table(percent=percent, intervals=intervals))
        if (commonest := commonest_table(result.comparison)).rows:
            print_table(commonest.header, commonest.rows)
            click.echo(commonest.note)
    if table:
        result.write_table(table, percent=percent, intervals=intervals)
    if per_clip:
        with per_clip.open("w", encoding=ENCODING, newline="") as stream:
            write_csv(stream, *systems_per_clip(result.comparison))
