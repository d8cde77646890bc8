"""Holds each automatic metric against people's scores of the same captions."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from evaluation.models import Item
from evaluation.studies.records import Records, Row
from ml.metrics import captions
from ml.metrics.names import WORD_METRICS, default_metrics
from ml.metrics.options import Options
from ml.metrics.protocols import leave_one_out
from ml.progress import Progress
from ml.statistics.correlation import ScoredCaption, against_people
from ml.statistics.ratings import HUMAN


def metrics_against_people(
    records: Records, rows: Sequence[Row], progress: Progress
) -> dict[str, Any]:
    """Marked evaluators count too: leaving them out would leave some captions without a score."""
    given = defaultdict(list)
    for row in rows:
        given[row.item].append(row.score)
    pairs = [
        (item, captions.Item(item.study_clip_id, item.text, references))
        for item in map(records.items.__getitem__, sorted(given))
        for references in _reference_sets(item, records.clips[item.study_clip_id].references)
    ]
    result: dict[str, Any] = {"captions": {}, "columns": {}, "undefined": {}}
    result["left_out"] = len(given.keys() - {item.pk for item, _ in pairs})
    if not pairs:
        return result

    # A demo has to work without a download.
    metrics = WORD_METRICS if records.study.project.is_generated else default_metrics()
    scores = captions.score_captions(
        [pair for _, pair in pairs], Options(metrics=metrics), progress
    )
    result["undefined"] = scores.undefined
    for column, values in scores.values.items():
        by_item = defaultdict(list)
        for (item, _), value in zip(pairs, values, strict=True):
            if value is not None:
                by_item[item].append(value)
        judged = [
            ScoredCaption(
                str(item.pk), str(item.study_clip_id), item.system, fmean(given[item.pk]), fmean(v)
            )
            for item, v in by_item.items()
        ]
        result["columns"][column] = against_people(judged) | {
            "signature": scores.signatures[column]
        }
        for caption in judged:
            entry = {"system": caption.system, "human": caption.human}
            result["captions"].setdefault(caption.item, entry)[column] = caption.metric
    return result


def _reference_sets(item: Item, references: list[str]) -> list[list[str]]:
    """The paper's protocol, so that systems and people face equally many references."""
    pairs = leave_one_out(references)
    if item.system == HUMAN:
        return [others for reference, others in pairs if reference == item.text][:1]
    return [others for _, others in pairs]
