"""Error rates in everyday designs: cut recordings, uneven ratings, side habits and small labs.

All ratings are generated. The generator shares no code with `benchmarks.simulators`.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from earmark.statistics.bradley_terry import BradleyTerry, VoteColumns
from earmark.statistics.clustered import Columns
from earmark.statistics.comparing import correct
from earmark.statistics.errors import count_errors
from earmark.statistics.pairs import add_win_rates, rank
from earmark.statistics.results.base import Result
from earmark.statistics.results.errors import ErrorsResult
from earmark.statistics.results.pairs import PairsResult
from earmark.statistics.results.scale import ScaleResult
from earmark.statistics.scale import score_criterion
from earmark.tables import markdown_table

# Standard deviations of the effects on a listener's opinion of a caption.
OF_RECORDING, OF_CLIP, OF_CAPTION, OF_LISTENER, NOISE = 0.3, 0.4, 0.4, 0.3, 0.6
MIDDLE = 5  # Of the scale, which is wide enough for no score to be cut off.
RATE = 1.0  # Errors per caption.


@dataclass(frozen=True)
class Design:
    """Two systems, A and B. Each sheet has one clip and one listener."""

    kind: str = "scale"
    clips: int = 100
    listeners: int = 12
    per_clip: int = 3
    recordings: int = 0  # 0: every clip is its own.
    growth: float = 1.0  # Each recording has this many times the clips of the one before.
    suits: float = 0.25  # The standard deviation of how well a system suits a recording.
    taste: float = 0.1  # That of a listener's liking for a system.
    lead: float = 0.0  # A's true lead.
    easy_clips: bool = False  # Half of the clips score a point more, and A is rated only on those.
    one_caption: bool = False  # A listener hears a clip with only one system's caption.
    pool_gets_a: float = 0.5  # If not a half: half of the listeners give a point more.
    a_first: float = 0.5
    habit: float = 0.0  # In favour of the first caption. 0.28 makes it win 60%.
    careless: int = 0  # Listeners who favour A whatever they hear, and are marked.


class Sheets(NamedTuple):
    """A row for each sheet."""

    clip: np.ndarray
    recording: np.ndarray
    listener: np.ndarray
    # A column for each system or, for votes, whether A was first and whether the first won.
    answers: np.ndarray
    is_rated: np.ndarray  # A column for each system.


def generate(design: Design, random: np.random.Generator) -> Sheets:
    clip = np.repeat(np.arange(design.clips), design.per_clip)
    ranks = random.random((design.clips, design.listeners)).argsort(axis=1)
    listener = ranks[:, : design.per_clip].ravel()
    count = design.recordings or design.clips
    ends = np.cumsum(design.growth ** np.arange(count))
    recording = np.searchsorted(ends / ends[-1], (clip + 0.5) / design.clips)

    def effect(deviation: float, of: np.ndarray, systems: int = 1) -> np.ndarray:
        return random.normal(0, deviation, (of.max() + 1, systems))[of]

    opinion = (
        effect(OF_RECORDING, recording) + effect(OF_CLIP, clip) + effect(OF_LISTENER, listener)
    )
    opinion = opinion + effect(design.suits, recording, 2) + effect(OF_CAPTION, clip, 2)
    opinion += effect(design.taste, listener, 2) + random.normal(0, NOISE, opinion.shape)
    opinion[:, 0] += design.lead + 1.5 * (listener < design.careless)
    is_rated = np.ones(opinion.shape, bool)
    if design.one_caption:
        in_pool = listener % 2 == 0
        gets_a = random.random(len(clip)) < np.where(
            in_pool, design.pool_gets_a, 1 - design.pool_gets_a
        )
        is_rated = np.column_stack([gets_a, ~gets_a])
        opinion[in_pool] += design.pool_gets_a != 0.5
    if design.easy_clips:
        opinion[clip % 2 == 0] += 1
        is_rated[clip % 2 == 1, 0] = False
    if design.kind == "pairs":
        a_first, lead = random.random(len(clip)) < design.a_first, opinion[:, 0] - opinion[:, 1]
        answers = np.column_stack([a_first, np.where(a_first, lead, -lead) + design.habit > 0])
    elif design.kind == "scale":
        answers = np.rint(MIDDLE + opinion)
    else:  # A better caption has fewer errors.
        answers = random.poisson(RATE * np.exp(-opinion / 2 - _variance(design) / 8))
    return Sheets(clip, recording, listener, answers.astype(float), is_rated)


def _variance(design: Design) -> float:
    deviations = OF_RECORDING, OF_CLIP, OF_CAPTION, OF_LISTENER, NOISE, design.suits, design.taste
    return sum(each**2 for each in deviations)


def analyse(kind: str, sheets: Sheets) -> Result:
    clip, recording, listener, answers, is_rated = sheets
    counts: dict[str, Any] = dict.fromkeys(["clips", "evaluators", "ratings", "missing"], 0)
    if kind == "pairs":
        second, first_wins = answers[:, 0].astype(int), answers[:, 1]
        votes = VoteColumns(["A", "B"], clip, listener, 1 - second, second, first_wins, recording)
        ranking = rank(BradleyTerry(votes), "fixed")
        add_win_rates(ranking, votes, "fixed")
        return PairsResult(**counts, overall=ranking)
    columns = {
        name: Columns(clip[own], clip[own], listener[own], values[own], recording[own])
        for name, values, own in zip("AB", answers.T, is_rated.T, strict=True)
    }
    result: Result
    if kind == "scale":
        # Tenths of a point, which spare the figures on agreement for each score.
        result = ScaleResult(**counts, criteria=[score_criterion(columns, [0, 0.1, 2 * MIDDLE])])
    else:
        no_words = dict.fromkeys("AB", np.zeros(1))
        result = ErrorsResult(**counts, criteria=[count_errors("", columns, no_words, "fixed")])
    correct(result.all_comparisons, "fixed")
    return result


class Rates(NamedTuple):
    found: float  # The share of studies with a significant difference.
    found_for_these: float  # The same, for the study's own listeners and recordings.
    differences_covered: float | None
    figures_covered: float | None  # A's mean, error rate or win rate, in an even design.


def measure(design: Design, studies: int, seed: int = 0) -> Rates:
    """Coverage is measured where the systems are equal, among the studies that have an interval."""
    random = np.random.default_rng(seed)
    is_even = not (design.easy_clips or design.pool_gets_a != 0.5 or design.habit)
    found, own, differences, figures = [], [], [], []
    for _ in range(studies):
        sheets = generate(design, random)
        result = analyse(design.kind, sheets)
        if design.careless:
            unmarked = Sheets(*(column[sheets.listener >= design.careless] for column in sheets))
            result.trusted = analyse(design.kind, unmarked)
            result.withdraw_claims_of_marked()
        (pair,) = result.all_comparisons
        found.append(bool(pair.significant))
        own.append(bool(pair.these_listeners and pair.these_listeners.p < 0.05))
        if pair.ci95 and not (design.lead or design.careless):
            differences.append(pair.ci95[0] <= 0 <= pair.ci95[1])
            truth, interval = FIGURES[design.kind](result)
            figures += [interval[0] <= truth <= interval[1]] * is_even
    covered = (fmean(each) if each else None for each in (differences, figures))
    return Rates(fmean(found), fmean(own), *covered)


FIGURES: dict[str, Callable[[Any], tuple[float, list[float]]]] = {
    "scale": lambda result: (MIDDLE, result.systems["A"].ci95),
    "pairs": lambda result: (0.5, result.comparisons[0].win_rate_ci95),
    "errors": lambda result: (RATE, result.criteria[0].systems["A"].per_caption_ci95),
}
KINDS = tuple(FIGURES)
EQUAL_SYSTEMS = {
    **{
        f"{count} recordings": [Design(kind, recordings=count) for kind in KINDS]
        for count in (5, 10, 25)
    },
    "10 recordings, the largest 10 times the smallest": [Design(recordings=10, growth=1.29)],
    "5 recordings, the largest 10 times the smallest": [Design(recordings=5, growth=1.78)],
    "A rated only on easy clips": [Design(kind, easy_clips=True) for kind in ("scale", "errors")],
    "A lenient pool gets A four times in five": [Design(one_caption=True, pool_gets_a=0.8)],
    "The same, with easy clips and 10 recordings": [
        Design(one_caption=True, pool_gets_a=0.8, easy_clips=True, recordings=10, per_clip=6)
    ],
    "Each listener hears other clips of each system": [Design(one_caption=True, taste=0.3)],
    "A first three times in four, and a 60% habit": [Design("pairs", a_first=0.75, habit=0.28)],
    "A first 55% of the time, and an 80% habit": [Design("pairs", a_first=0.55, habit=0.92)],
    "8 of 12 listeners careless and marked": [Design("pairs", careless=8)],
}
SMALL_LABS = [
    Design(kind, listeners=count, per_clip=count, taste=0) for count in (1, 2) for kind in KINDS[:2]
]


def _shares(*shares: float | None) -> list[str]:
    return ["" if share is None else f"{share:.1%}" for share in shares]


def print_errors(studies: int) -> None:
    rows = []
    for name, designs in EQUAL_SYSTEMS.items():
        for design in designs:
            found, _, *covered = measure(design, studies)
            rows.append([name, design.kind.title(), *_shares(found, *covered)])
    header = ["Design", "Kind", "False differences", "Coverage of the difference", "Of A's figure"]
    print(markdown_table(header, rows), flush=True)


def print_small_labs(studies: int) -> None:
    rows = []
    for design in SMALL_LABS:
        equal, apart = (measure(replace(design, lead=lead), studies) for lead in (0, 0.5))
        shares = _shares(equal.found, equal.found_for_these, apart.found, apart.found_for_these)
        rows.append([str(design.listeners), design.kind.title(), *shares])
    header = ["Listeners", "Kind", "False, general", "False, these listeners"]
    print(markdown_table([*header, "Power, general", "Power, these listeners"], rows), flush=True)


def print_power(studies: int) -> None:
    """Recordings make no difference here, so clustering by them is pure cost."""
    rows = []
    for count in (0, 25, 10, 5):
        design = Design(recordings=count, suits=0, lead=0.3)
        rows.append([str(count or design.clips), *_shares(measure(design, studies).found)])
    print(markdown_table(["Recordings", "Power"], rows), flush=True)


def main() -> None:
    parts = {"errors": print_errors, "labs": print_small_labs, "power": print_power}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(arguments.studies)


if __name__ == "__main__":
    main()
