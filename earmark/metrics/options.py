"""The options of a scoring run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from earmark.errors import InputError
from earmark.messages import Message
from earmark.metrics.names import PROTOCOLS, WORD_METRICS, Protocol, parse_metrics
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
class Options:
    protocol: Protocol = "paper"
    tokenizer: Tokenizer = "word"
    metrics: Sequence[str] = WORD_METRICS
    model: str = ""  # The sentence model; empty for the configured one.
    language: str = ""  # Of the captions, if it is known.
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)  # By a metric's name.
    may_change_protocol: bool = False  # True if the user chose none.

    def fitted_to(self, references: Iterable[str]) -> "Options":
        """These options, with a tokenizer that can cut the references' script into tokens."""
        texts = list(references) if self.tokenizer in ("word", "ptb") else []
        if is_unspaced(texts):
            return replace(self, tokenizer="char")
        return replace(self, tokenizer="word") if is_chinese(texts) else self

    def fitted_to_counts(
        self, counts: Iterable[int], warn: Callable[[Message], object]
    ) -> "Options":
        """These options, with `coco` if no clip has two references and no protocol was chosen."""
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
        if value is not None and value not in known:
            raise InputError(
                "There is no %(option)s “%(value)s”. Choose from %(known)s.",
                option=name,
                value=value,
                known=", ".join(known),
            )
    if metrics is not None:
        metrics = parse_metrics(metrics if isinstance(metrics, str) else ",".join(metrics))
    chosen: dict[str, Any] = {"protocol": protocol, "tokenizer": tokenizer, "metrics": metrics}
    given = {name: value for name, value in chosen.items() if value is not None}
    settled = PRESETS.get(preset or "", {}) | given | others
    return Options(**settled, may_change_protocol="protocol" not in settled)
