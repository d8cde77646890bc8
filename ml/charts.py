"""The look that all charts share. They are SVG, so Chinese is set in the reader's own fonts."""

import io
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# For light pages and paper. The stylesheet turns their lightness over on a dark page.
PALETTE = ["#12968a", "#e08a2e", "#6f7fe0", "#d6607f", "#8a9a3a", "#8b8f98"]
INK = "#586466"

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
