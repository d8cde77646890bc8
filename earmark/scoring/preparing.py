"""Builds a run's scorer from the metrics that can be computed, and gives its signatures."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from earmark.errors import InputError
from earmark.metrics.measure import Context, Options
from earmark.metrics.registry import METRICS, REGISTRY, VERSION, Metric
from earmark.metrics.sentences import References, Sentence
from earmark.progress import Progress
from earmark.scoring.results import Reason
from earmark.scoring.suite import Scorer
from earmark.text.tokens import is_han, is_latin


@dataclass(frozen=True)
class PreparedScorer:
    """Read its signatures and reasons after scoring, since a metric may fail on the way."""

    scorer: Scorer
    tokenizer: str  # As the signatures name it.
    refused: dict[str, InputError]  # By metric.

    @property
    def signature(self) -> str:
        return self._signature("+".join(self.scorer.metrics), self.scorer.metrics, has_tokens=True)

    @property
    def signatures(self) -> dict[str, str]:
        """By column."""
        return {
            column: self._signature(column, [name], has_tokens=REGISTRY[name].reads_tokens)
            for name in self.scorer.metrics
            for column in METRICS[name]
        }

    @property
    def undefined(self) -> dict[str, Reason]:
        """The columns that were asked for and cannot be given."""
        errors = self.refused | self.scorer.failures
        return {
            column: Reason.of(errors[name])
            for name, columns in METRICS.items()
            if name in errors
            for column in columns
        }

    def _signature(self, title: str, metrics: Sequence[str], *, has_tokens: bool) -> str:
        details = [each for name in metrics for each in self.scorer.measures[name].details]
        tokens = [f"tok:{self.tokenizer}"] * has_tokens
        parts = [f"protocol:{self.scorer.protocol}", *tokens, *dict.fromkeys(details)]
        return "|".join([title, *parts, f"version:{VERSION}"])


def prepare(
    references: Sequence[References],
    captions: Iterable[Sentence],
    options: Options,
    progress: Progress,
    clips: Sequence[Hashable] = (),
) -> PreparedScorer:
    """Builds the scorer. A metric that cannot be computed is left out, with its reason."""
    context = Context(references, options, list(captions), progress)
    refused = {}
    for metric in (each for each in REGISTRY.values() if each.name in options.metrics):
        try:
            _check_language(metric, options.language, references)
            for need in metric.needs:
                need(references)
            context.measure(metric.name)
        except InputError as error:
            refused[metric.name] = error
    metrics = set(options.metrics) - refused.keys()
    scorer = Scorer(references, options.protocol, metrics, context=context, clips=clips)
    return PreparedScorer(scorer, _tokenizer_name(options.tokenizer, references), refused)


def _check_language(metric: Metric, language: str, references: Sequence[References]) -> None:
    """Where the language is not known, captions in Latin letters are taken to be English."""
    if not metric.languages:
        return
    language = language or "en" * is_latin([each.text for clip in references for each in clip])
    if language.partition("-")[0] not in metric.languages:
        raise InputError(
            "It is defined only for captions in: %(languages)s.",
            languages=", ".join(metric.languages),
        )


def _tokenizer_name(tokenizer: str, references: Sequence[References]) -> str:
    tokens = {token for clip in references for each in clip for token in each.tokens}
    if tokenizer == "word" and any(map(is_han, tokens)):
        return f"word-jieba-{version('jieba')}"
    return tokenizer
