"""What commands print: results on standard output, everything else on standard error."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, repeat, zip_longest

import click
from rich import box, progress
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from earmark import tables
from earmark.messages import MAX_LISTED, shortened
from earmark.progress import Progress
from earmark.tables import Cell, Estimate, shown

LABEL_WIDTH = 20  # A longer label wraps.
COLUMN_GAP = 3  # Rich's padding and border.

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="HEADING=ROLE",
    help="What a column holds; may be repeated. Without a header, headings are 1, 2 and so on.",
)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    _print_columns(_columns(header, rows), repeat(None))


def print_figures(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """Prints a table in as many parts as it takes to break no figure across lines.

    Each part repeats the first `labels` columns.
    """
    columns, available = _columns(header, rows), Console().width
    widths = [_width(column) for column in columns]
    widths[:labels] = [min(width, LABEL_WIDTH) for width in widths[:labels]]
    parts = [list(range(labels))]
    for index in range(labels, len(columns)):
        needed = sum(widths[each] + COLUMN_GAP for each in [*parts[-1], index])
        if needed >= available and len(parts[-1]) > labels:
            parts.append(list(range(labels)))
        parts[-1].append(index)
    for part in parts:
        _print_columns([columns[index] for index in part], [widths[index] for index in part])


def print_scores(table: tables.Table) -> None:
    """Prints the table on its side, since a terminal is too narrow for all the metrics."""
    header, *lines = zip(table.header, *table.rows, strict=True)
    rows = [[cell_text(cell, more_digits=1) for cell in line] for line in lines]
    print_figures(["", *map(str, header[1:])], rows)
    click.echo(table.note)


def cell_text(cell: Cell, more_digits: int = 0) -> Text:
    """A result's cell, with an estimate's interval on a second line."""
    if not isinstance(cell, Estimate):
        return Text(shown(cell))
    value = f"{cell.value:.{cell.digits + more_digits}f}"
    return Text.assemble((value, "bold" * cell.best), f"{cell.marks}\n{cell.range}".rstrip())


def _columns(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[list[Text]]:
    """Each column's title and cells, as text in which brackets are not markup."""
    return [
        [
            cell if isinstance(cell, Text) else Text("" if cell is None else str(cell))
            for cell in own
        ]
        for own in zip_longest(header, *rows)
    ]


def _width(column: Sequence[Text]) -> int:
    """The width at which no cell wraps, and the title wraps only between words."""
    title, *cells = (text.plain for text in column)
    lines = [line for cell in cells for line in cell.splitlines()]
    return max(map(cell_len, [*title.split(), *lines]), default=0)


def _print_columns(columns: Sequence[Sequence[Text]], widths: Iterable[int | None]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    titles, *rows = zip(*columns, strict=True)
    for title, width in zip(titles, widths, strict=False):
        table.add_column(title, overflow="fold", width=width)
    for row in rows:
        table.add_row(*row)
    Console().print(table)


def print_note(message: object) -> None:
    click.echo(str(message), err=True)


def warn(message: object) -> None:
    click.echo(f"Warning: {message}", err=True)


def warn_of_first(problems: Iterable[object], total: int | None = None) -> None:
    """Warns of twenty, and says how many more there are. `total` is as for `shortened`."""
    for problem in shortened(problems, total):
        warn(problem)


@contextmanager
def first_warnings() -> Iterator[Callable[[object], None]]:
    """As `warn_of_first`, for problems that come one by one. The rest are counted at the end."""
    seen = count(1)
    try:
        yield lambda problem: warn(problem) if next(seen) <= MAX_LISTED else None
    finally:
        warn_of_first((), total=max(0, next(seen) - 1 - MAX_LISTED))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that shows a bar per stage; without a terminal, only at the end."""
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
    )
    stages: dict[str, progress.TaskID] = {}

    def close_open_ended() -> None:
        for task in bars.tasks:
            if task.total is None:
                bars.update(task.id, completed=1, total=1)

    def advance(stage: str, done: int, total: int, /) -> None:
        if stage not in stages:
            bars.start()
            close_open_ended()
            stages[stage] = bars.add_task(stage, total=None)
        bars.update(stages[stage], completed=done, total=total or None)

    try:
        yield advance
        close_open_ended()
    finally:
        if stages:
            bars.stop()
