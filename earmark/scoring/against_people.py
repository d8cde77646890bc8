"""Scores the captions of a study with metrics, and compares each metric with what people said."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, NamedTuple

from earmark.errors import InputError
from earmark.files.clip_names import NameIndex
from earmark.files.label_rows import LabelFile
from earmark.files.rating_records import Records, Vote, is_references
from earmark.files.ratings import RatingsFile
from earmark.messages import Message
from earmark.metrics.measure import Options
from earmark.metrics.registry import is_lower_better
from earmark.metrics.sentences import Sentence, leave_one_out
from earmark.progress import Progress, no_progress
from earmark.scoring.references import Warn, as_references, select_captions
from earmark.scoring.results import Reason
from earmark.scoring.suite import MetricSuite
from earmark.statistics.kinds import metric_agreement


@dataclass(frozen=True)
class CaptionToScore:
    clip: Hashable  # CIDEr-D weighs a word by how many clips' references have it.
    caption: str
    references: Sequence[str]


@dataclass(frozen=True)
class CaptionScores:
    values: dict[str, list[float | None]]  # By column; None for an item without references.
    signatures: dict[str, str]
    undefined: dict[str, Reason]


def score_captions(
    items: Sequence[CaptionToScore],
    options: Options = Options(),  # noqa: B008 (frozen)
    progress: Progress = no_progress,
) -> CaptionScores:
    """Scores each item against all its references. The protocol only selects BLEU's smoothing."""
    options = options.with_usable_tokenizer(text for item in items for text in item.references)
    texts = {text for item in items for text in [item.caption, *item.references]}
    sentences = {text: Sentence.of(text, options.tokenizer) for text in texts}
    pairs = []
    by_clip: dict[Hashable, set[Sentence]] = defaultdict(set)
    for item in items:
        references = [sentences[text] for text in item.references if sentences[text].tokens]
        pairs.append([(sentences[item.caption], references)] if references else [])
        by_clip[item.clip].update(references)

    clips = [list(references) for references in by_clip.values() if references]
    suite = MetricSuite(clips, options, sentences.values(), progress)
    values = suite.per_clip(suite.pairs(pairs, [item.clip for item in items]))
    return CaptionScores(values, suite.signatures, suite.undefined)


class RatedCaption(NamedTuple):
    clip: Hashable
    system: str
    text: str


class KnownScores(NamedTuple):
    """One column's scores, however they were computed."""

    column: str
    signature: str
    by_item: dict[str, float]


@dataclass(frozen=True)
class MetricAgreements:
    left_out: int  # Captions whose clip has too few references.
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)  # From `metric_agreement`.
    values: dict[str, dict[str, float]] = field(default_factory=dict)  # By column and item.
    undefined: dict[str, Reason] = field(default_factory=dict)


def agreement_of_metrics(
    records: Records,
    captions: Mapping[str, RatedCaption],
    references: Mapping[Any, Sequence[str]],
    options: Options,
    progress: Progress,
    known: Sequence[KnownScores] = (),
) -> MetricAgreements:
    """`captions` are by the records' items, and `references` by the captions' clips."""
    scored = [
        (key, CaptionToScore(caption.clip, caption.text, others))
        for key, caption in captions.items()
        for others in _reference_sets(caption, references.get(caption.clip, []))
    ]
    scores = CaptionScores({}, {}, {})
    if scored:
        scores = score_captions([item for _, item in scored], options, progress)
    computed = []
    for column, values in scores.values.items():
        by_item = defaultdict(list)
        for (key, _), value in zip(scored, values, strict=True):
            if value is not None:
                by_item[key].append(value)
        means = {key: fmean(own) for key, own in by_item.items()}
        computed.append(KnownScores(column, scores.signatures[column], means))
    left_out = len(captions.keys() - {key for key, _ in scored})
    found = MetricAgreements(left_out, undefined=scores.undefined)
    for column, signature, means in [*computed, *known]:
        found.values[column] = means
        if is_lower_better(column):  # So that following people is always positive.
            means = {key: -mean for key, mean in means.items()}
        found.columns[column] = metric_agreement(records, means) | {"signature": signature}
    return found


def _reference_sets(caption: RatedCaption, references: Sequence[str]) -> list[list[str]]:
    """Leave-one-out reference sets, so that systems and people face equally many references."""
    pairs = leave_one_out(references)
    own = [others for reference, others in pairs if reference.split() == caption.text.split()]
    return own[:1] if own and is_references(caption.system) else [others for _, others in pairs]


def agreement_from_files(
    ratings: RatingsFile,
    labels: LabelFile,
    language: str,
    options: Options,
    warn: Warn,
    progress: Progress,
) -> dict[str, dict[str, Any]]:
    """Each metric's agreement with the human ratings, by its column."""
    names = {"ratings": ratings.columns.file, "references": labels.name}
    if not ratings.captions:
        raise InputError(
            "%(ratings)s has no captions for metrics to score. Name their column, as in %(flag)s.",
            **names,
            flag="--column HEADING=caption" + "_a" * isinstance(ratings.ratings[0], Vote),
        )
    by_clip = select_captions(as_references(labels, warn), "", language)
    matches = NameIndex(by_clip).match({clip for clip, _, _ in ratings.captions})
    references = {
        clip: [label.caption for label in by_clip[found[0]]]
        for clip, found in matches.items()
        if len(found) == 1
    }
    found = agreement_of_metrics(*_with_unique_items(ratings), references, options, progress)
    if found.left_out:
        problem = InputError(
            "Metrics cannot score %(count)s of the captions in %(ratings)s, since %(references)s "
            "has fewer than two references for their clips.",
            **names,
            count=found.left_out,
        )
        if found.left_out == len(ratings.captions):
            raise problem
        warn(problem)
    for reason in {reason.text(): reason for reason in found.undefined.values()}.values():
        warn(Message(reason.template, **reason.details))
    return found.columns


def _with_unique_items(file: RatingsFile) -> tuple[list[Any], dict[str, RatedCaption]]:
    """The records, and their captions by item. A file's items may repeat between clips."""
    are_unique = len({item for _, _, item in file.captions}) == len(file.captions)

    def key(clip: str, system: str, item: str) -> str:
        return item if are_unique else f"{clip}, {system}: {item}"

    records = [
        replace(
            r, item_a=key(r.clip, r.system_a, r.item_a), item_b=key(r.clip, r.system_b, r.item_b)
        )
        if isinstance(r, Vote)
        else replace(r, item=key(r.clip, r.system, r.item))
        for r in file.ratings
    ]
    captions = {key(*own): RatedCaption(*own[:2], text) for own, text in file.captions.items()}
    return records, captions
