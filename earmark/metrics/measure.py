"""`Measure`, the base of what computes each metric, and the options that it is given."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import InputError
from earmark.messages import Message
from earmark.metrics.registry import MATCHES, REGISTRY, WORD_METRICS, are_all_timed, parse_metrics
from earmark.metrics.sentences import PROTOCOLS, Pair, Protocol, References, Sentence
from earmark.progress import Progress, no_progress
from earmark.runtime.installation import has_models
from earmark.text.tokens import SCORING_TOKENIZERS, Tokenizer, is_chinese, is_unspaced

# What a preset's name stands for. DCASE's tool also prints BLEU and ROUGE-L when asked for all.
PRESETS: dict[str, dict[str, Any]] = {
    "dcase": {
        "protocol": "coco",
        "tokenizer": "ptb",
        "metrics": [*WORD_METRICS, "meteor", "spice", "spider", "spider_fl", "fense"],
    }
}


@dataclass(frozen=True)
class TimedSettings:
    """What `Options.settings` may give under `timed`. The collar and the segment are in seconds."""

    match: str = field(default_factory=lambda: "semantic" if has_models() else "words")
    collar: float = 1
    segment: float = 1

    def __post_init__(self) -> None:
        _check_choice("match", self.match, MATCHES)
        if not (0 <= self.collar <= 3600 and 0.001 <= self.segment <= 3600):
            raise InputError("The collar may be from 0 to 3600 s, and a segment from 0.001 s.")


@dataclass(frozen=True)
class Options:
    protocol: Protocol = "paper"
    tokenizer: Tokenizer = "word"
    metrics: Sequence[str] = WORD_METRICS
    model: str = ""  # The sentence model; empty for the configured one.
    language: str = ""  # Of the captions, if it is known.
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)  # By a metric's name.
    may_change_protocol: bool = False  # True if the user chose none.

    def with_usable_tokenizer(self, references: Iterable[str]) -> "Options":
        """These options, with a tokenizer that can cut the references' script into tokens."""
        texts = list(references) if self.tokenizer in ("word", "ptb") else []
        if is_unspaced(texts):
            return replace(self, tokenizer="char")
        return replace(self, tokenizer="word") if is_chinese(texts) else self

    def with_usable_protocol(
        self, references: Iterable[References], warn: Callable[[Message], object]
    ) -> "Options":
        """These options, with `coco` if no clip has two references and no protocol was chosen."""
        if self.may_change_protocol and are_all_timed(self.metrics):
            # Both give a system the same score on a clip, and only `paper` leaves clips out.
            has_lone = any(sum(each.is_timed for each in clip) == 1 for clip in references)
            return replace(self, protocol="coco" if has_lone else "paper")
        counts = (sum(bool(each.tokens) for each in clip) for clip in references)
        if not self.may_change_protocol or max(counts, default=0) != 1:
            return self
        warn(
            Message(
                "Each clip has one reference, so the coco protocol is used: the paper's leaves "
                "one out in turn."
            )
        )
        return replace(self, protocol="coco")


def chosen_options(
    preset: str | None,
    protocol: str | None,
    tokenizer: str | None,
    metrics: str | Sequence[str] | None,
    **others: Any,
) -> Options:
    """Checks a user's choices. Each that is None is the preset's, or else the default."""
    choices = {"preset": PRESETS, "protocol": PROTOCOLS, "tokenizer": SCORING_TOKENIZERS}
    for (name, known), value in zip(choices.items(), (preset, protocol, tokenizer), strict=True):
        if value is not None:
            _check_choice(name, value, known)
    TimedSettings(**others.get("settings", {}).get("timed", {}))  # Raises if they are wrong.
    if metrics is not None:
        metrics = parse_metrics(metrics if isinstance(metrics, str) else ",".join(metrics))
    chosen: dict[str, Any] = {"protocol": protocol, "tokenizer": tokenizer, "metrics": metrics}
    given = {name: value for name, value in chosen.items() if value is not None}
    settled = PRESETS.get(preset or "", {}) | given | others
    return Options(**settled, may_change_protocol="protocol" not in settled)


def with_timed_settings(settings: Mapping[str, Any] | None, **timed: object) -> dict[str, Any]:
    """`settings`, with those of the `TimedSettings` that are not None."""
    given = {name: value for name, value in timed.items() if value is not None}
    return {**(settings or {}), **({"timed": given} if given else {})}


def _check_choice(option: str, value: str, known: Iterable[str]) -> None:
    if value not in known:
        raise InputError(
            "There is no %(option)s “%(value)s”. Choose from %(known)s.",
            option=option,
            value=value,
            known=", ".join(known),
        )


Floats = NDArray[np.float64]


@dataclass
class Context:
    """What the measures of one run are made from."""

    references: Sequence[References]  # Of each clip.
    options: Options
    hypotheses: Sequence[Sentence] = ()  # Those that are known ahead. Others may follow.
    progress: Progress = no_progress
    measures: dict[str, "Measure"] = field(default_factory=dict)

    def measure(self, metric: str) -> "Measure":
        """The metric's measure, made once, so that metrics that build on it share its work."""
        if metric not in self.measures:
            kind = resolve_name(f"{__package__}.{REGISTRY[metric].measure}")
            self.measures[metric] = kind(self)
        return self.measures[metric]

    def with_references(self, references: Sequence[References]) -> "Context":
        """A context for other references. It shares the measures that do not depend on them."""
        shared = {name: own for name, own in self.measures.items() if not REGISTRY[name].uses_idf}
        return replace(self, references=references, measures=shared)


class Measure:
    """Computes one metric as sufficient statistics ("stats") that add up over clips.

    A method that raises `InputError` leaves the metric undefined, with that as the reason.
    """

    width = 1  # The number of stats. By default they are the scores of its columns.
    details: Sequence[str] = ()  # Its parts of the signature, such as `model:NAME`.

    def __init__(self, context: Context) -> None:
        """Does the work that all of the run's captions share, such as loading a model."""

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        """A row for each (hypothesis, references) pair. `clips` names each pair's clip."""
        raise NotImplementedError

    def to_scores(self, sums: Floats, count: Floats) -> Floats:
        """Turns the last axis, the stats summed over `count` clips, into a score per column."""
        return sums / count

    def notes(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> dict[str, list[Any]]:
        """What explains each pair's score, such as a list of words: JSON values, by name."""
        return {}


class PartialMeasure(Measure):
    """A measure that may have no score for some pairs. Its mean is over the others."""

    width = 2

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        return partial_stats(self.scores(pairs, clips))

    def scores(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> list[float | None]:
        raise NotImplementedError

    def to_scores(self, sums: Floats, count: Floats) -> Floats:
        return partial_means(sums)


def partial_stats(scores: Sequence[float | None]) -> Floats:
    """Returns (sum, count) for each clip, so that missing scores drop out of the mean."""
    return np.array([(0, 0) if score is None else (score, 1) for score in scores], float)


def partial_means(sums: Floats) -> Floats:
    """The means from summed `partial_stats`, for any number of columns side by side."""
    with np.errstate(invalid="ignore"):
        return sums[..., ::2] / sums[..., 1::2]
