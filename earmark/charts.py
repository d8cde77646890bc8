"""Every kind of chart, in one style. They are SVG, so the browser supplies Chinese fonts."""

import io
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# For light pages and paper. The stylesheet inverts their lightness on a dark page.
PALETTE = ["#12968a", "#e08a2e", "#6f7fe0", "#d6607f", "#8a9a3a", "#8b8f98"]
INK = "#586466"
MAX_BINS = 80
MAX_DOTS = 5_000  # More would hide each other, and make an SVG of megabytes.

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "earmark",
    "text.parse_math": False,  # A caption such as "$x_1$" stays text.
    "text.color": INK,
    "font.size": 10,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": INK,
    "ytick.color": INK,
    "grid.color": INK,
    "grid.alpha": 0.2,
    "legend.frameon": False,
}
_drawing = threading.Lock()  # matplotlib keeps its style in a global.


def chart(draw: Callable[["Axes"], object], width: float = 6.4, height: float = 3.2) -> str:
    """The SVG of what `draw` puts on one pair of axes. The size is in inches."""
    import matplotlib  # It takes 40 MB, which a server that shows no chart should not hold.
    from matplotlib.figure import Figure

    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height), layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=PALETTE)
        draw(axes)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return svg.getvalue()


class Interval(NamedTuple):
    label: str
    value: float
    ends: Sequence[float] | None
    colour: str = PALETTE[0]
    is_baseline: bool = False  # Its value gets a line across the other rows.


def intervals(
    rows: Sequence[Interval],
    label: str,
    width: float,
    limits: tuple[float | None, float | None] = (0, None),
) -> str:
    """A point and its confidence interval in each row."""

    def draw(axes: "Axes") -> None:
        for y, row in enumerate(rows):
            low, high = row.ends or (row.value, row.value)
            axes.hlines(y, low, high, color=row.colour, lw=2)
            axes.plot(row.value, y, "o", color=row.colour, clip_on=False)
            if row.is_baseline:
                axes.axvline(row.value, color=row.colour, lw=0.8, linestyle=":")
        _label_rows(axes, [row.label for row in rows])
        axes.set(xlim=limits, xlabel=label)
        axes.grid(axis="x")

    return chart(draw, width, 1 + 0.35 * len(rows))


def bars(values: Mapping[str, float], label: str) -> str:
    def draw(axes: "Axes") -> None:
        axes.bar_label(axes.barh(range(len(values)), list(values.values())), fmt="%.1f", padding=3)
        _label_rows(axes, list(values))
        axes.set_xlabel(label)
        axes.margins(x=0.08)

    return chart(draw, height=1 + 0.3 * len(values))


def stacked_shares(counts: Mapping[str, Sequence[int]], steps: Sequence[str], label: str) -> str:
    """A bar for each row of `counts`, divided among the `steps` of a scale from low to high."""

    def draw(axes: "Axes") -> None:
        from matplotlib.colors import LinearSegmentedColormap

        ends = [PALETTE[1], "#c9ccd1", PALETTE[0]]
        colours = LinearSegmentedColormap.from_list("", ends, N=len(steps))
        for step, name in enumerate(steps):
            starts = [100 * sum(row[:step]) / sum(row) for row in counts.values()]
            shares = [100 * row[step] / sum(row) for row in counts.values()]
            axes.barh(range(len(counts)), shares, 0.6, starts, color=colours(step), label=name)
        _label_rows(axes, list(counts))
        axes.set(xlim=(0, 100), xlabel=label)
        columns = len(steps) if len(steps) <= 5 else 4
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, handlelength=1)

    return chart(draw, 4.8, 1 + 0.35 * len(counts))


def histograms(series: Mapping[str, Mapping[int, int]], xlabel: str, ylabel: str) -> str:
    """How often each whole number occurs, in per cent of its own series."""
    largest = max((value for counts in series.values() for value in counts), default=0)
    step = largest // MAX_BINS + 1
    edges = [start - 0.5 for start in range(0, largest + step + 1, step)]

    def draw(axes: "Axes") -> None:
        outlines = []
        for counts, colour in zip(series.values(), PALETTE, strict=False):
            shares, total = [0.0] * (len(edges) - 1), sum(counts.values())
            for value, count in counts.items():
                shares[value // step] += 100 * count / total
            axes.stairs(shares, edges, color=colour, fill=True, alpha=0.18)
            outlines.append(axes.stairs(shares, edges, color=colour, linewidth=1.5))
        axes.set(xlabel=xlabel, ylabel=ylabel, xlim=(edges[0], edges[-1]))
        axes.locator_params(axis="x", integer=True)
        axes.grid(axis="y")
        if any(series):
            axes.legend(outlines, list(series)[: len(outlines)])

    return chart(draw)


def scatter(
    groups: Mapping[str, Sequence[tuple[float, float]]], xlabel: str, ylabel: str, top: int
) -> str:
    """Points on a scale from 1 to `top`, with a diamond at each group's mean."""
    every = sum(map(len, groups.values())) // (MAX_DOTS + 1) + 1

    def draw(axes: "Axes") -> None:
        means = []
        for points, colour in zip(groups.values(), cycle(PALETTE), strict=False):
            x, y = zip(*points, strict=True)
            axes.plot(x[::every], y[::every], ".", color=colour, alpha=0.35, markeredgewidth=0)
            means += axes.plot(fmean(x), fmean(y), "D", color=colour, markeredgecolor=INK, zorder=3)
        axes.set(xlabel=xlabel, ylabel=ylabel, yticks=range(1, top + 1))
        names = list(map(_shortened, groups))
        axes.legend(means, names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

    return chart(draw, 4.8, 3.2 + 0.1 * len(groups))


class Curve(NamedTuple):
    label: str  # Empty to leave it out of the legend.
    points: Mapping[int, float]
    colour: str
    is_dashed: bool = False


def curves(
    lines: Sequence[Curve], xlabel: str, ylabel: str, last: int, marks: Mapping[str, int]
) -> str:
    """Lines over the steps from 1 to `last`, and a vertical line at each of the named `marks`."""

    def draw(axes: "Axes") -> None:
        for label, points, colour, is_dashed in lines:
            style = ".--" if is_dashed else ".-"
            axes.plot(list(points), list(points.values()), style, color=colour, label=label)
        for label, step in marks.items():
            axes.axvline(step, color=INK, ls=":", label=label)
        axes.set(xlabel=xlabel, ylabel=ylabel, xlim=(0.5, last + 0.5), ylim=(0, None))
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.grid(axis="y")
        axes.legend()

    return chart(draw)


class Threshold(NamedTuple):
    label: str
    share: float  # That it keeps, in per cent.
    value: float
    low: float
    high: float


def thresholds(
    points: Sequence[Threshold], xlabel: str, ylabel: str, toplabel: str, chosen: Threshold | None
) -> str:
    """A line in its band, from all kept to none. Some thresholds are named along the top."""

    def draw(axes: "Axes") -> None:
        _, shares, values, lows, highs = zip(*points, strict=True)
        axes.fill_between(shares, lows, highs, color=PALETTE[0], alpha=0.18, linewidth=0)
        axes.plot(shares, values, ".-" if len(points) < 20 else "-", clip_on=False)
        if chosen:
            axes.vlines(chosen.share, chosen.low, chosen.high, color=PALETTE[1], lw=2)
            axes.plot(chosen.share, chosen.value, "o", color=PALETTE[1], clip_on=False)
        axes.set(xlabel=xlabel, ylabel=ylabel, xlim=(100, 0))
        axes.grid(axis="y")
        by_fifth: dict[int, Threshold] = {}  # The shortest label near the middle of each.
        for point in sorted(points, key=lambda each: (len(each.label), abs(each.share % 20 - 10))):
            if all(abs(point.share - other.share) > 12 for other in by_fifth.values()):
                by_fifth.setdefault(int(point.share // 20), point)
        top = axes.secondary_xaxis("top", xlabel=_shortened(toplabel))
        top.set_xticks([x.share for x in by_fifth.values()], [x.label for x in by_fifth.values()])

    return chart(draw, 5.6, 3.4)


def _label_rows(axes: "Axes", labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), list(map(_shortened, labels)))
    axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _shortened(label: str) -> str:
    return label if len(label) <= 32 else f"{label[:15]}…{label[-16:]}"
