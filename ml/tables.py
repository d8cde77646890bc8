"""A table of results, for pages, CSV, LaTeX and Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ml.spreadsheets import ENCODING, csv_text


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Sequence[float] | None = None  # 95%.
    best: bool = False

    def __str__(self) -> str:
        return f"{self.value:.3f}"

    @property
    def range(self) -> str:
        return "[{:.3f}, {:.3f}]".format(*self.interval) if self.interval else ""


class PValue(float):
    def __str__(self) -> str:
        return "< 0.001" if self < 0.001 else f"{self:.3f}"


class Mean(float):
    def __str__(self) -> str:
        return f"{self:.1f}"


class Share(float):
    def __str__(self) -> str:
        return f"{self:.0%}"


class Link(str):
    """Text that leads to `url` on a page."""

    url: str

    def __new__(cls, text: str, url: str) -> "Link":
        link = super().__new__(cls, text)
        link.url = url
        return link


Cell = str | int | float | Estimate | None  # None is an undefined figure.


@dataclass(frozen=True)
class Table:
    name: str  # For file names and LaTeX labels: letters, digits and hyphens.
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def holds(self, column: int, kind: type) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)

    @property
    def shown_header(self) -> list[tuple[str, bool]]:
        """For table.html: each title, and whether figures stand under it."""
        return [(title, not self.holds(column, str)) for column, title in enumerate(self.header)]

    @property
    def shown_rows(self) -> list[list[tuple[str, Cell, bool]]]:
        figures = [is_figure for _, is_figure in self.shown_header]
        return [list(zip(map(shown, row), row, figures, strict=True)) for row in self.rows]


def shown(cell: Cell) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:.3f}" if type(cell) is float else str(cell)


def as_csv(table: Table) -> str:
    """The table as CSV. Numbers keep all their digits, and an interval takes two more columns."""
    estimates = [table.holds(column, Estimate) for column in range(len(table.header))]

    def flatten(row: Sequence[Cell]) -> Iterator[object]:
        for cell, is_estimate in zip(row, estimates, strict=True):
            if isinstance(cell, Estimate):
                yield from (cell.value, *(cell.interval or (None, None)))
            else:
                yield float(cell) if isinstance(cell, float) else cell
                yield from [None, None] * is_estimate

    header = [
        title + suffix
        for title, is_estimate in zip(table.header, estimates, strict=True)
        for suffix in (["", " 2.5%", " 97.5%"] if is_estimate else [""])
    ]
    return csv_text(header, (list(flatten(row)) for row in table.rows))


def as_latex(table: Table) -> str:
    columns = "".join("l" if table.holds(index, str) else "r" for index in range(len(table.header)))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}, and for Chinese text \usepackage{ctex}.",
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{_escape(f'{table.title}. {table.note}'.strip())}}}",
            rf"\label{{tab:{table.name}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            _latex_row(table.header),
            r"\midrule",
            *map(_latex_row, table.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
            "",
        ]
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(escape_markdown, line))} |" for line in lines)


def escape_markdown(value: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(str(value).split()))


# The bytes of a table's file, by suffix.
FORMATS: dict[str, Callable[[Table], bytes]] = {
    "csv": lambda table: as_csv(table).encode(ENCODING),
    "tex": lambda table: as_latex(table).encode(),
}

# An underscore inside a word, as in bleu_4, is no markup.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|#$&!~]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # pdfLaTeX has no Greek in text, and statistics are named in it.
        **{"α": r"$\alpha$", "κ": r"$\kappa$", "ρ": r"$\rho$", "τ": r"$\tau$"},
        # At the start of a row, these would be read as options of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
)


def _escape(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _latex_row(cells: Sequence[Cell]) -> str:
    return " & ".join(map(_latex_cell, cells)) + r" \\"


def _latex_cell(cell: Cell) -> str:
    if not isinstance(cell, Estimate):
        return _escape(shown(cell))
    value = rf"\textbf{{{cell}}}" if cell.best else str(cell)
    return rf"\shortstack[r]{{{value}\\\tiny {cell.range}}}" if cell.interval else value
