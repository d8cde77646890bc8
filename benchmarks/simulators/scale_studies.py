"""Simulates studies with known effects, and measures how often tests and intervals are wrong."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from math import hypot
from statistics import NormalDist

import numpy as np

from earmark.files.rating_records import HUMAN
from earmark.statistics.clustered import Columns, fit_means
from earmark.statistics.comparing import correct
from earmark.statistics.scale import compare_scores
from earmark.statistics.significance import SIGNIFICANCE

THRESHOLDS = (-0.9, 0.0, 0.9)  # Where a latent score becomes a 2, a 3 and a 4.


@dataclass(frozen=True, slots=True)
class Effects:
    """Standard deviations of the random effects in an evaluator's latent score of a caption."""

    clip: float = 0.4
    caption: float = 0.55
    evaluator: float = 0.35
    taste: float = 0.1  # An evaluator's liking for one system.
    noise: float = 0.65

    def true_mean(self, quality: float) -> float:
        """The expected score of a system, over all possible clips and evaluators."""
        latent = NormalDist(quality, hypot(*astuple(self)))
        return 1 + sum(1 - latent.cdf(threshold) for threshold in THRESHOLDS)


@dataclass(frozen=True, slots=True)
class Design:
    clips: int = 371
    evaluators: int = 8
    evaluators_per_clip: int = 8
    references: int = 3
    skew: float = 1.0  # Each evaluator is this many times as likely to take a clip as the next.
    missing: float = 0.0  # The share of ratings that are never given.


def simulate(
    design: Design, effects: Effects, qualities: Mapping[str, float], random: np.random.Generator
) -> dict[str, Columns]:
    """One study's ratings by system. Systems of equal quality have no true difference."""
    return rate_sheets(*draw_sheets(design, random), design, effects, qualities, random)


def rate_sheets(
    clip: np.ndarray,
    evaluator: np.ndarray,
    design: Design,
    effects: Effects,
    qualities: Mapping[str, float],
    random: np.random.Generator,
) -> dict[str, Columns]:
    of_sheet = (
        random.normal(0, effects.clip, design.clips)[clip]
        + random.normal(0, effects.evaluator, design.evaluators)[evaluator]
    )
    ratings = {}
    for system, quality in qualities.items():
        captions = design.references if system == HUMAN else 1
        sheet = np.repeat(np.arange(len(clip)), captions)
        item = clip[sheet] * captions + np.tile(np.arange(captions), len(clip))
        latent = (
            quality
            + of_sheet[sheet]
            + random.normal(0, effects.caption, design.clips * captions)[item]
            + random.normal(0, effects.taste, design.evaluators)[evaluator[sheet]]
            + random.normal(0, effects.noise, len(sheet))
        )
        given = random.random(len(sheet)) >= design.missing
        score = 1.0 + np.searchsorted(THRESHOLDS, latent[given])
        clips = clip[sheet][given]
        ratings[system] = Columns(clips, item[given], evaluator[sheet][given], score, clips)
    return ratings


def draw_sheets(design: Design, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The clip and the evaluator of each sheet: the first to arrive at a clip take it."""
    mean_wait = design.skew ** np.arange(design.evaluators)
    arrivals = random.exponential(mean_wait, (design.clips, design.evaluators))
    evaluators = arrivals.argsort(axis=1)[:, : design.evaluators_per_clip]
    return np.repeat(np.arange(design.clips), design.evaluators_per_clip), evaluators.ravel()


@dataclass(frozen=True, slots=True)
class Rates:
    found_by_t_test: float  # The share of studies in which any pair of systems was found to differ.
    found_by_headline: float
    means_covered: float
    differences_covered: float


def measure(
    design: Design, effects: Effects, qualities: Mapping[str, float], studies: int, seed: int = 0
) -> Rates:
    """The rejection rates of both tests and the coverage of intervals, over simulated studies."""
    random = np.random.default_rng(seed)
    truth = {system: effects.true_mean(quality) for system, quality in qualities.items()}
    t_test, headline, means, differences = [], [], [], []
    for _ in range(studies):
        ratings = simulate(design, effects, qualities, random)
        fit = fit_means(list(ratings.values()))
        correct(pairs := compare_scores(ratings, fit, "fixed"), "fixed")
        t_test.append(any(pair.p_t_test < SIGNIFICANCE for pair in pairs))
        headline.append(any(pair.significant for pair in pairs))
        for index, system in enumerate(ratings):
            means.append(_covers(fit.coefficient(index).interval(SIGNIFICANCE), truth[system]))
        differences += [_covers(pair.ci95, truth[pair.a] - truth[pair.b]) for pair in pairs]
    return Rates(*(float(np.mean(found)) for found in (t_test, headline, means, differences)))


def _covers(interval: list[float], truth: float) -> bool:
    return interval[0] <= truth <= interval[1]
