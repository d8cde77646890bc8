"""A study's plots, as SVG. The analysis job draws nothing: plots follow the reader's language."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from ml.charts import INK, PALETTE, chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Systems = Mapping[str, Mapping[str, Any]]  # By the name to show.

LOW, MIDDLE, HIGH = PALETTE[1], "#c9ccd1", PALETTE[0]


def means_chart(systems: Systems, top: int) -> str:
    def draw(axes: "Axes") -> None:
        for row, system in enumerate(systems.values()):
            if system["ci95"]:
                axes.hlines(row, *system["ci95"], color=PALETTE[0], linewidth=2)
            axes.plot(system["mean"], row, "o", color=PALETTE[0], clip_on=False)
        _name_rows(axes, systems)
        axes.set(xlim=(1, top), xticks=range(1, top + 1), xlabel=_("Mean score"))
        axes.grid(axis="x")

    return chart(draw, 4.8, _height(systems))


def distribution_chart(systems: Systems, scale: Sequence[str]) -> str:
    def draw(axes: "Axes") -> None:
        from matplotlib.colors import LinearSegmentedColormap  # Kept out of an idle web process.

        colours = LinearSegmentedColormap.from_list("", [LOW, MIDDLE, HIGH], N=len(scale))
        starts = [0.0] * len(systems)
        for step, score in enumerate(scale):
            shares = [
                100 * each["distribution"][score] / each["ratings"] for each in systems.values()
            ]
            axes.barh(
                range(len(systems)), shares, 0.6, left=starts, color=colours(step), label=score
            )
            starts = [start + share for start, share in zip(starts, shares, strict=True)]
        _name_rows(axes, systems)
        axes.set(xlim=(0, 100), xlabel=_("Share of ratings (%)"))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(scale), handlelength=1)

    return chart(draw, 4.8, _height(systems))


def metric_chart(points: Mapping[str, Sequence[Sequence[float]]], metric: str, top: int) -> str:
    """`points` holds each system's captions as (metric, people). Diamonds are systems' means."""

    def draw(axes: "Axes") -> None:
        means = []
        for index, pairs in enumerate(points.values()):
            colour = PALETTE[index % len(PALETTE)]
            by_metric, by_people = zip(*pairs, strict=True)
            axes.plot(by_metric, by_people, ".", color=colour, alpha=0.35, markeredgewidth=0)
            centre = sum(by_metric) / len(pairs), sum(by_people) / len(pairs)
            means += axes.plot(*centre, "D", color=colour, markeredgecolor=INK, zorder=3)
        axes.set(xlabel=metric, ylabel=_("People's mean score"), yticks=range(1, top + 1))
        axes.legend(
            means, map(_shorten, points), loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2
        )

    return chart(draw, 4.8, 3.2 + 0.1 * len(points))


def _name_rows(axes: "Axes", systems: Systems) -> None:
    axes.set_yticks(range(len(systems)), [_shorten(name) for name in systems])
    axes.set_ylim(len(systems) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _shorten(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:11]}…{name[-12:]}"


def _height(systems: Systems) -> float:
    return 1.1 + 0.4 * len(systems)
