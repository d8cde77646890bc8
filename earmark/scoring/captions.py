"""Scores single captions, each against references of its own."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from earmark.metrics.options import Options
from earmark.metrics.sentences import Sentence
from earmark.progress import Progress, no_progress
from earmark.scoring.preparing import prepare
from earmark.scoring.results import Reason


@dataclass(frozen=True)
class Item:
    clip: Hashable  # CIDEr-D weighs a word by how many clips' references have it.
    caption: str
    references: Sequence[str]


@dataclass(frozen=True)
class CaptionScores:
    values: dict[str, list[float | None]]  # By column; None for an item without references.
    signatures: dict[str, str]
    undefined: dict[str, Reason]


def score_captions(
    items: Sequence[Item],
    options: Options = Options(),  # noqa: B008 (frozen)
    progress: Progress = no_progress,
) -> CaptionScores:
    """Scores each item against all its references. The protocol only selects BLEU's smoothing."""
    options = options.fitted_to(text for item in items for text in item.references)
    texts = {text for item in items for text in [item.caption, *item.references]}
    sentences = {text: Sentence.of(text, options.tokenizer) for text in texts}
    pairs = []
    by_clip: dict[Hashable, set[Sentence]] = defaultdict(set)
    for item in items:
        references = [sentences[text] for text in item.references if sentences[text].tokens]
        pairs.append([(sentences[item.caption], references)] if references else [])
        by_clip[item.clip].update(references)

    clips = [list(references) for references in by_clip.values() if references]
    prepared = prepare(clips, sentences.values(), options, progress)
    stats = prepared.scorer.pairs(pairs, [item.clip for item in items])
    values = prepared.scorer.per_clip(stats)
    return CaptionScores(values, prepared.signatures, prepared.undefined)
