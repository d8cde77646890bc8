"""How often an audit's interval, and its band at the best-looking threshold, cover the truth.

Everything is generated. Beside the band stands the interval for that one threshold alone.
"""

import argparse
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from earmark.files.rating_records import ScaleRating
from earmark.files.sampling import thresholds_of
from earmark.statistics.audit import analyse_audit
from earmark.statistics.results.audit import Population

ROWS = 20_000


@dataclass(frozen=True)
class Design:
    """A caption's score is the number of cuts that its quality, with leniency and noise, passes."""

    cuts: tuple[float, ...] = (-1.2,)
    clips: int = 300
    evaluators: int = 6
    per_clip: int = 1
    leniency: float = 0.1  # The standard deviation between evaluators. That of quality is 1.
    correlation: float = 0.5  # Of the file's score with quality.
    recordings: int = 0  # If any, they explain most of both.
    steps: int = 0  # If any, the file's score has only so many values.
    finished: float = 1.0
    skew: float = 0.0  # Of the evaluators' workloads.


NOISE = 0.5
FOUR = (-1.2, -0.3, 0.6)
DESIGNS = {
    "Yes or no, 6 evaluators": Design(),
    "Scale of 1 to 4, 3 of 9 evaluators per clip": Design(FOUR, evaluators=9, per_clip=3),
    "A score that says nothing": Design((0,), correlation=0),
    "Quality near 99%": Design((-2.6,)),
    "Scale of 1 to 4, nearly all 4s": Design((-2.8, -2.6, -2.3)),
    "One evaluator": Design(evaluators=1, leniency=0.5),
    "Three lenient or strict evaluators": Design(evaluators=3, per_clip=3, leniency=0.5),
    "Six lenient or strict evaluators": Design(leniency=0.5),
    "Eight such, quality near 98%": Design((-2.6,), evaluators=8, per_clip=2, leniency=0.5),
    "Twenty such, a few do most": Design(FOUR, evaluators=20, leniency=0.5, skew=1),
    "Clips of 4 recordings": Design(recordings=4),
    "Scores with 5 values": Design(steps=5),
    "A fifth of the sheets in": Design(per_clip=2, finished=0.2),
}


class Coverage(NamedTuple):
    interval: float
    band: float  # At the threshold with the highest mean.
    band_at_best_bound: float  # At the one with the highest lower end.
    single: float  # The usual interval, at the threshold with the highest mean.
    width: float  # Of the interval, as a share of the scale.


def measure(design: Design, audits: int, seed: int = 0) -> Coverage:
    rng = np.random.default_rng(seed)
    latent = rng.standard_normal((2, ROWS))
    if design.recordings:
        shared = rng.standard_normal((2, design.recordings))
        latent = 0.6 * latent + 0.8 * shared[:, rng.integers(design.recordings, size=ROWS)]
    quality = latent[0]
    score = design.correlation * quality + (1 - design.correlation**2) ** 0.5 * latent[1]
    if design.steps:
        score = np.floor(special.ndtr(score) * design.steps)
    order = np.argsort(-score)
    quality, score = quality[order], score[order]
    thresholds = thresholds_of(score)
    found = [_one_audit(design, quality, score, thresholds, rng) for _ in range(audits)]
    return Coverage(*np.mean(found, axis=0))


def _one_audit(design, quality, score, thresholds, rng):
    rows = rng.choice(ROWS, design.clips, replace=False)
    leniency = design.leniency * rng.standard_normal(design.evaluators)
    odds = design.skew * np.log(np.arange(1, design.evaluators + 1))
    turns = np.argsort(odds - rng.gumbel(size=(design.clips, design.evaluators)))
    is_in = rng.random(design.clips * design.per_clip) < design.finished
    row, who = np.repeat(rows, design.per_clip)[is_in], turns[:, : design.per_clip].ravel()[is_in]
    heard = quality[row] + leniency[who] + NOISE * rng.standard_normal(len(row))
    given = np.searchsorted(design.cuts, heard)
    ratings = [
        ScaleRating(str(clip), "a", "", str(evaluator), value)
        for clip, evaluator, value in zip(row.tolist(), who.tolist(), given.tolist(), strict=True)
    ]
    scores = {"s": {str(clip): score[clip] for clip in rows.tolist()}}
    population = Population("a", ROWS, design.clips, 0, {"s": thresholds}, scores)
    result = analyse_audit(ratings, {"": range(len(design.cuts) + 1)}, population)
    whole, curve = result.qualities[0], result.curves["s"]

    # The truth is for whom the result says it is: all listeners, or the study's own.
    shifts, shares = [0], [1]
    spread = np.hypot(NOISE, design.leniency * result.is_general)
    if not result.is_general:
        shifts, shares = leniency, np.bincount(who, minlength=design.evaluators) / len(who)
    grid = np.linspace(-6, 6, 241)
    passed = special.ndtr(np.add.outer(np.subtract.outer(grid, design.cuts), shifts) / spread)
    totals = np.cumsum(np.interp(quality, grid, passed.sum(axis=1) @ shares))

    def covers(ends, kept):
        return ends[0] <= totals[kept - 1] / kept <= ends[1]

    best = max(curve, key=lambda kept: kept.mean)
    surest = max(curve, key=lambda kept: kept.band[0])
    margin = 1.96 * given[score[row] >= best.threshold].std() / best.clips**0.5
    return (
        covers(whole.ci95, ROWS),
        covers(best.band, best.rows),
        covers(surest.band, surest.rows),
        covers((best.mean - margin, best.mean + margin), best.rows),
        np.ptp(whole.ci95) / len(design.cuts),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=400, help="audits for each row")
    count = parser.parse_args().audits
    print(
        "| Design | Interval | Band, best mean | Band, best lower end | Usual interval, best mean"
        " | Interval's width |\n|---|---|---|---|---|---|"
    )
    for name, each in DESIGNS.items():
        print(f"| {name} | {' | '.join(f'{x:.1%}' for x in measure(each, count))} |", flush=True)
