"""How often `earmark score`'s tests and intervals are right when clips share recordings.

The per-clip scores are generated. They are skewed, like CIDEr-D's, and how well a system does
varies from recording to recording as well as from clip to clip.

    .venv/bin/python -m benchmarks.score_intervals
"""

from typing import NamedTuple

import click
import numpy as np

from earmark.metrics.measure import Floats
from earmark.scoring.resampling import Resampling
from earmark.scoring.results import SIGNIFICANCE
from earmark.tables import markdown_table

GAIN = 0.25  # Of the better system, whose rival's true mean is 1.
DESIGNS = {  # The number of clips in each recording.
    "5 × 20": [20] * 5,
    "10 × 20": [20] * 10,
    "20 × 10": [10] * 20,
    "50 × 4": [4] * 50,
    "8, of 2 to 60": [2, 3, 5, 8, 12, 20, 40, 60],
    "1 × 100 and 100 × 1": [100, *[1] * 100],
    "5 × 1": [1] * 5,
    "10 × 1": [1] * 10,
    "50 × 1": [1] * 50,
}


class Rates(NamedTuple):
    false_differences: float
    score_coverage: float
    difference_coverage: float
    power: float


def generate(owners: list[int], runs: int, spread: float, rng: np.random.Generator) -> list[Floats]:
    """Two equal systems' scores, by clip and run. `spread` is that between recordings."""

    def factor(deviation: float, count: int) -> Floats:
        return rng.lognormal(-(deviation**2) / 2, deviation, (count, runs))  # Its mean is 1.

    recordings = max(owners) + 1
    ease = factor(spread, recordings)[owners]
    return [
        ease * factor(spread, recordings)[owners] * rng.gamma(3, 1 / 3, (len(owners), runs))
        for _ in range(2)
    ]


def simulate(sizes: list[int], runs: int, spread: float = 0.25, by_clip: bool = False) -> Rates:
    """Each run is a column of scores. With `by_clip`, the recordings are ignored."""
    owners = np.repeat(range(len(sizes)), sizes).tolist()
    first, equal = generate(owners, runs, spread, np.random.default_rng(1))
    rows = {"first": first, "equal": equal, "better": equal * (1 + GAIN)}
    resampling = Resampling(
        {key: np.column_stack([scores, np.ones(len(owners))]) for key, scores in rows.items()},
        lambda sums: sums[..., :-1] / sums[..., -1:],
        [] if by_clip else owners,
    )

    def share_found(other: str) -> float:
        return float(np.mean(resampling.p_values(other, "first") < SIGNIFICANCE))

    def coverage(intervals: Floats, truth: float) -> float:
        return float(np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])))

    return Rates(
        share_found("equal"),
        coverage(resampling.interval("first"), 1),
        coverage(resampling.difference_interval("better", "first"), GAIN),
        share_found("better"),
    )


@click.command(help=__doc__)
@click.option("--runs", default=2000)
def main(runs: int) -> None:
    header = [
        "Recordings × clips", "False differences", "Ignoring recordings", "Coverage of a score",
        "Of a difference", "Power", "Power where recordings are alike", "Ignoring them there",
    ]  # fmt: skip
    rows = []
    for name, sizes in DESIGNS.items():
        own, naive = simulate(sizes, runs), simulate(sizes, runs, by_clip=True)
        alike = [simulate(sizes, runs, 0, by_clip).power for by_clip in (False, True)]
        shares = [own.false_differences, naive.false_differences, *own[1:], *alike]
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    click.echo(markdown_table(header, rows))


if __name__ == "__main__":
    main()
