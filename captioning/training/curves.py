"""Loss curves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from captioning.models import Run
from ml.charts import INK, chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def loss_curves(runs: Sequence[Run]) -> str:
    """An SVG, or nothing before the first epoch. Held-out losses are dashed."""
    drawn = [(run, history) for run in runs if (history := list(run.history.all()))]

    def draw(axes: "Axes") -> None:
        for run, history in drawn:
            numbers = [epoch.number for epoch in history]
            label = _("Training clips") if len(runs) == 1 else f"{run} · {run.name}"
            (line,) = axes.plot(numbers, [epoch.loss for epoch in history], ".-", label=label)
            if held_out := [e.held_out_loss for e in history if e.held_out_loss is not None]:
                if len(runs) == 1:
                    axes.plot(numbers, held_out, ".--", label=_("Held-out clips"))
                else:
                    axes.plot(numbers, held_out, ".--", color=line.get_color())
        if len(runs) == 1 and (provenance := runs[0].provenance):
            axes.axvline(provenance["epoch_kept"], color=INK, ls=":", label=_("Epoch kept"))
        last = max(run.epochs for run in runs)
        axes.set(xlabel=_("Epoch"), ylabel=_("Loss per word"), xlim=(0.5, last + 0.5))
        axes.set_ylim(bottom=0)
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.grid(axis="y")
        axes.legend()

    return chart(draw) if drawn else ""
