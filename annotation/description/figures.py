"""The charts of a description, as SVG."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from annotation.description.statistics import Description
from annotation.description.tags import TagCount
from ml.charts import PALETTE, chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOP_TAGS = 15  # As in the paper's Table 1.
MAX_BARS = 80


def length_chart(description: Description) -> str:
    """Figure 1. It shows shares, since a dev split's counts would vanish beside train's."""
    splits = {name: row for name, row in description.splits.items() if row.captions}
    series = dict(list(splits.items())[: len(PALETTE)]) or {"": description.overall}
    longest = description.overall.max_tokens or 0
    step = longest // MAX_BARS + 1
    edges = [start - 0.5 for start in range(0, longest + step + 1, step)]

    def draw(axes: "Axes") -> None:
        outlines = []
        for summary, colour in zip(series.values(), PALETTE, strict=False):
            shares = [0.0] * (len(edges) - 1)
            for length, count in summary.lengths.items():
                shares[length // step] += 100 * count / summary.captions
            axes.stairs(shares, edges, color=colour, fill=True, alpha=0.18)
            outlines.append(axes.stairs(shares, edges, color=colour, linewidth=1.5))
        axes.set(xlabel=_("Tokens in a caption"), ylabel=_("Share of captions (%)"))
        axes.set_xlim(edges[0], edges[-1])
        axes.locator_params(axis="x", integer=True)
        axes.grid(axis="y")
        if splits:
            axes.legend(outlines, list(series))

    return chart(draw)


def tag_chart(counts: Sequence[TagCount]) -> str:
    top = counts[:TOP_TAGS]

    def draw(axes: "Axes") -> None:
        bars = axes.barh(range(len(top)), [100 * row.share for row in top])
        axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.set_yticks(range(len(top)), [_shortened(row.tag) for row in top])
        axes.invert_yaxis()
        axes.set_xlabel(_("Share of tags (%)"))
        axes.margins(x=0.08)

    return chart(draw, height=1 + 0.26 * len(top))


def _shortened(tag: str) -> str:
    return tag if len(tag) <= 24 else f"{tag[:23]}…"
