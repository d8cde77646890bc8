"""The options of a scoring run, and the scorer and signatures that follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from ml.errors import InputError
from ml.metrics.names import METRICS, VERSION, WORD_METRICS, Protocol
from ml.metrics.results import Reason
from ml.metrics.scorer import Scorer
from ml.metrics.semantic import Semantic
from ml.metrics.sentences import References, Sentence
from ml.progress import Progress
from ml.tokens import Tokenizer, is_han, is_unspaced


@dataclass(frozen=True)
class Options:
    protocol: Protocol = "paper"
    tokenizer: Tokenizer = "word"
    metrics: Sequence[str] = WORD_METRICS
    model: str = ""  # For `semantic`; empty for the configured one.

    def fitted_to(self, references: Iterable[str]) -> "Options":
        """These options, with the `char` tokenizer if the script has no spaces (Japanese, Thai)."""
        needs_characters = self.tokenizer == "word" and is_unspaced(list(references))
        return replace(self, tokenizer="char") if needs_characters else self


@dataclass(frozen=True)
class PreparedScorer:
    scorer: Scorer
    signature: str
    signatures: dict[str, str]  # By column.
    undefined: dict[str, Reason]  # The columns that were asked for and cannot be given.


def prepare(
    references: Sequence[References],
    captions: Iterable[Sentence],
    options: Options,
    progress: Progress,
) -> PreparedScorer:
    """Builds the scorer. A metric that cannot be computed is left out, with its reason."""
    undefined: dict[str, Reason] = {}
    distinct_references = {frozenset(each.tokens for each in clip) for clip in references}
    if "cider_d" in options.metrics and len(distinct_references) < 2:
        undefined["cider_d"] = Reason.of(
            InputError(
                "CIDEr-D weighs words by how few clips have them, so it needs at least two clips "
                "with different references."
            )
        )
    semantic = None
    if "semantic" in options.metrics:
        sentences = [*captions, *(each for clip in references for each in clip)]
        try:
            semantic = Semantic(sentences, options.model, progress)
        except InputError as error:
            undefined["semantic"] = Reason.of(error)

    metrics = [name for name in METRICS if name in options.metrics and name not in undefined]
    scorer = Scorer(references, options.protocol, metrics, semantic)
    tokens = f"|tok:{_tokenizer_name(options.tokenizer, references)}"
    model = f"|model:{semantic.model_name}" if semantic else ""

    def signature(metric: str, details: str) -> str:
        return f"{metric}|protocol:{options.protocol}{details}|version:{VERSION}"

    return PreparedScorer(
        scorer,
        signature("+".join(metrics), tokens + model),
        {name: signature(name, model if name == "semantic" else tokens) for name in scorer.columns},
        undefined,
    )


def _tokenizer_name(tokenizer: Tokenizer, references: Sequence[References]) -> str:
    tokens = (token for clip in references for each in clip for token in each.tokens)
    if tokenizer == "word" and any(map(is_han, tokens)):
        return f"word-jieba-{version('jieba')}"
    return tokenizer
