"""Scores the captions of a study with metrics, and compares each metric with what people said."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from earmark.metrics.names import is_lower_better
from earmark.metrics.options import Options
from earmark.metrics.protocols import leave_one_out
from earmark.progress import Progress
from earmark.scoring.captions import Item, score_captions
from earmark.scoring.results import Reason
from earmark.statistics.correlation import metric_agreement
from earmark.statistics.ratings import HUMAN, Records


class RatedCaption(NamedTuple):
    clip: Hashable
    system: str
    text: str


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
) -> MetricAgreements:
    """`captions` are by the records' items, and `references` by the captions' clips."""
    scored = [
        (key, Item(caption.clip, caption.text, others))
        for key, caption in captions.items()
        for others in _reference_sets(caption, references.get(caption.clip, []))
    ]
    left_out = len(captions.keys() - {key for key, _ in scored})
    if not scored:
        return MetricAgreements(left_out)
    scores = score_captions([item for _, item in scored], options, progress)
    found = MetricAgreements(left_out, undefined=scores.undefined)
    for column, values in scores.values.items():
        by_item = defaultdict(list)
        for (key, _), value in zip(scored, values, strict=True):
            if value is not None:
                by_item[key].append(value)
        found.values[column] = means = {key: fmean(own) for key, own in by_item.items()}
        if is_lower_better(column):  # So that following people is always positive.
            means = {key: -mean for key, mean in means.items()}
        signature = {"signature": scores.signatures[column]}
        found.columns[column] = metric_agreement(records, means) | signature
    return found


def _reference_sets(caption: RatedCaption, references: Sequence[str]) -> list[list[str]]:
    """Leave-one-out reference sets, so that systems and people face equally many references."""
    pairs = leave_one_out(references)
    own = [others for reference, others in pairs if reference.split() == caption.text.split()]
    return own[:1] if own and caption.system == HUMAN else [others for _, others in pairs]
