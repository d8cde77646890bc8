"""Tables of results for pages, notebooks, CSV, LaTeX and Markdown, and the one CSV writer."""

import csv
import html
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TextIO

from earmark.errors import InputError
from earmark.progress import batched


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Sequence[float] | None = None  # 95%. None if undefined, and () if it is not wanted.
    best: bool = False
    marks: str = ""  # Of significance, such as `*`. The table's note explains them.
    digits: int = 3

    def __str__(self) -> str:
        return f"{self.value:.{self.digits}f}"

    @property
    def range(self) -> str:
        ends = (f"{end:.{self.digits}f}" for end in self.interval or ())
        return f"[{', '.join(ends)}]" if self.interval else ""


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
    for_paper: "Table | None" = None  # A shorter version, which LaTeX shows in its place.
    formats: ClassVar = {"csv": "CSV", "tex": "LaTeX", "md": "Markdown"}  # By suffix, for links.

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

    def _repr_html_(self) -> str:
        return as_html(self)


def shown(cell: Cell) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:.3f}" if type(cell) is float else str(cell)


def as_csv(table: Table) -> str:
    """The table as CSV. Numbers keep all their digits, and an interval takes two more columns.

    Bold and marks come last, in a column for each column that has any.
    """
    columns = list(zip(*table.rows, strict=True)) or [()] * len(table.header)
    figures: dict[int, dict[str, list[object]]] = {}
    marks = []
    for index, (title, cells) in enumerate(zip(table.header, columns, strict=True)):
        estimates = [cell if isinstance(cell, Estimate) else None for cell in cells]
        figures[index] = {title: [*map(_plain, cells)]}
        for end, suffix in enumerate(
            ["2.5%", "97.5%"] * any(e and e.interval != () for e in estimates)
        ):
            ends = [each.interval[end] if each and each.interval else None for each in estimates]
            figures[index][f"{title} {suffix}"] = [*ends]
        own = [each and f"{'best' * each.best} {each.marks}".strip() for each in estimates]
        marks += [(f"{title} marks", own)] * any(own)
    every = [*(each for own in figures.values() for each in own.items()), *marks]
    return csv_text([title for title, _ in every], zip(*(own for _, own in every), strict=True))


def _plain(cell: Cell) -> object:
    if isinstance(cell, Estimate):
        return cell.value
    return float(cell) if isinstance(cell, float) else cell


def as_markdown(table: Table) -> str:
    def text(cell: Cell) -> str:
        if not isinstance(cell, Estimate):
            return escape_markdown(shown(cell))
        value = f"**{cell}**" if cell.best else str(cell)
        return f"{value}{escape_markdown(cell.marks)} {cell.range}".strip()

    rule = ["--:" if is_figure else "---" for _, is_figure in table.shown_header]
    lines = [map(escape_markdown, table.header), rule, *(map(text, row) for row in table.rows)]
    body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{body}\n{escape_markdown(f'{table.title}. {table.note}')}\n"


def as_html(table: Table, lead: Iterable[str] = ()) -> str:
    """For a notebook, after a paragraph for each text in `lead`. Pages have table.html."""

    def text(cell: Cell) -> str:
        if not isinstance(cell, Estimate):
            return html.escape(shown(cell))
        value = f"<b>{cell}</b>" if cell.best else str(cell)
        return f"{value}{html.escape(cell.marks)} <small>{cell.range}</small>"

    head = "".join(f"<th>{html.escape(title)}</th>" for title in table.header)
    rows = ("".join(f"<td>{text(cell)}</td>" for cell in row) for row in table.rows)
    return (
        "".join(f"<p>{html.escape(each)}</p>" for each in lead)
        + f"<table><caption>{html.escape(table.title)}</caption><thead><tr>{head}</tr></thead>"
        + f"<tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"
        + f"<p><small>{html.escape(table.note)}</small></p>"
    )


def as_latex(table: Table) -> str:
    """A table too wide for two columns of A4 is set as several, one below the other."""
    table = table.for_paper or table
    tabulars = ["\n".join(_latex_tabular(table, block)) for block in _latex_blocks(table)]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}, and for Chinese text \usepackage{ctex}.",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_escape(f'{table.title}. {table.note}'.strip(), longest_word=70)}}}",
            rf"\label{{tab:{table.name}}}",
            rf"\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{_COLUMN_GAP // 2}pt}}",
            "\n\\par\\medskip\n".join(tabulars),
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
    "md": lambda table: as_markdown(table).encode(),
}


def write_table(table: Table, path: Path) -> None:
    """Writes the table in the format of the path's suffix."""
    if (render := FORMATS.get(path.suffix[1:].lower())) is None:
        raise InputError("The name %(name)s must end in .tex, .md or .csv.", name=path.name)
    path.write_bytes(render(table))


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
        **{"†": r"\dag{}", "‡": r"\ddag{}", "↓": r"$\downarrow$", "↑": r"$\uparrow$"},
        # At the start of a row, these would be read as options of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
)


# Widths in points, in 8 pt type. An A4 article of two columns has 452.
_PAGE_WIDTH, _COLUMN_GAP, _NAME_WIDTH, _TEXT_WIDTH = 440, 8, 110, 150
_RAGGED = r"\setlength{\rightskip}{0pt plus 1fil}"  # \raggedright would redefine the row's end.
_PIECE_OF_WORD = re.compile(r"[^-|+/_]{1,12}[-|+/_]?|.")


def _escape(text: str, longest_word: int = 20) -> str:
    """A line may break within a longer word, such as a signature or a file's name."""

    def escaped(word: str) -> str:
        pieces = _PIECE_OF_WORD.findall(word) if len(word) > longest_word else [word]
        return r"\allowbreak{}".join(piece.translate(_LATEX) for piece in pieces)

    return " ".join(map(escaped, text.split())).replace("--", "-{}-")  # Or a dash.


def _text_width(text: str) -> float:
    """A generous estimate for Computer Modern, which is wider than Times."""
    broad = sum(each.isupper() or each in "mw%" for each in text)
    square = sum(unicodedata.east_asian_width(each) == "W" for each in text)
    return 4.5 * len(text) + 2.5 * broad + 3.5 * square


def _column_width(table: Table, index: int) -> tuple[float, bool]:
    """The column's width with its gap, and whether its text has to wrap to fit that."""
    cells = [row[index] for row in table.rows]
    widths = [_text_width(shown(cell)) for cell in [table.header[index], *cells]]
    widths += [0.7 * _text_width(cell.range) for cell in cells if isinstance(cell, Estimate)]
    limit = _TEXT_WIDTH if index else _NAME_WIDTH
    return min(max(widths), limit) + _COLUMN_GAP, max(widths) > limit


def _latex_blocks(table: Table) -> list[list[int]]:
    """The fewest groups of equally many columns that fit the page. Each has the first column."""
    widths = [_column_width(table, index)[0] for index in range(len(table.header))]
    others = range(1, len(widths))
    for count in others:
        blocks = [[0, *each] for each in batched(others, math.ceil(len(others) / count))]
        if all(sum(widths[index] for index in block) <= _PAGE_WIDTH for block in blocks):
            return blocks
    return [[0]]


def _latex_tabular(table: Table, columns: Sequence[int]) -> Iterator[str]:
    def alignment(index: int) -> str:
        width, wraps = _column_width(table, index)
        if wraps:
            return f"p{{{width - _COLUMN_GAP}pt}}"
        return "l" if table.holds(index, str) else "r"

    alignments = {index: alignment(index) for index in columns}

    def line(row: Sequence[Cell]) -> str:
        cells = (_RAGGED * (own[0] == "p") + _latex_cell(row[at]) for at, own in alignments.items())
        return " & ".join(cells) + r" \\"

    yield rf"\begin{{tabular}}{{{''.join(alignments.values())}}}"
    yield from [r"\toprule", line(table.header), r"\midrule", *map(line, table.rows)]
    yield from [r"\bottomrule", r"\end{tabular}"]


def _latex_cell(cell: Cell) -> str:
    if not isinstance(cell, Estimate):
        return _escape(shown(cell))
    value = rf"\textbf{{{cell}}}" if cell.best else str(cell)
    value += rf"\rlap{{\textsuperscript{{{_escape(cell.marks)}}}}}" * bool(cell.marks)
    return rf"\shortstack[r]{{{value}\\\tiny {cell.range}}}" if cell.interval else value


# Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
ENCODING = "utf-8-sig"
DCASE_ENCODING = "utf-8"  # Its tools would take the mark for part of the first heading.

# Apostrophes already in front count too, so that unescaping gives back exactly what was there.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes CSV, with text escaped so that spreadsheet programs do not run it as a formula.

    The stream must be opened with `encoding=ENCODING, newline=""`.
    """
    writer = csv.writer(stream)
    writer.writerow(map(escape_cell, header))
    writer.writerows(  # Text that starts with a letter or digit, as most does, is no formula.
        [escape_cell(x) if x and isinstance(x, str) and not x[0].isalnum() else x for x in row]
        for row in rows
    )


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO(newline="")
    write_csv(text, header, rows)
    return text.getvalue()


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
