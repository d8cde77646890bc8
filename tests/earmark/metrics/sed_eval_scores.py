"""Runs sed_eval, the reference implementation of `event_f1` and `segment_f1`."""

import sys
import warnings
from types import ModuleType


def sed_eval_scores(references, candidates, collar=1.0, segment=1.0):
    """Both sides are rows of (clip, onset, offset, label)."""
    # dcase_util imports this only to check versions, and setuptools no longer has it.
    sys.modules["pkg_resources"] = ModuleType("pkg_resources")
    try:
        with warnings.catch_warnings(action="ignore"):
            from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics
    finally:
        del sys.modules["pkg_resources"]

    labels = sorted({row[-1] for row in [*references, *candidates]})
    metrics = {
        "event_f1": EventBasedMetrics(labels, t_collar=float(collar)),
        "segment_f1": SegmentBasedMetrics(labels, time_resolution=float(segment)),
    }
    keys = ("filename", "onset", "offset", "event_label")
    for clip in {row[0] for row in references}:
        sides = [
            [dict(zip(keys, row, strict=True)) for row in rows if row[0] == clip]
            for rows in (references, candidates)
        ]
        for metric in metrics.values():
            metric.evaluate(*sides)
    return {name: own.overall_f_measure()["f_measure"] for name, own in metrics.items()}
