"""Measures each metric's agreement with a ratings file, given a label file of references."""

from dataclasses import replace
from typing import Any

from earmark.errors import InputError
from earmark.files import LabelFile
from earmark.files.names import NameIndex
from earmark.files.ratings_file import RatingsFile
from earmark.messages import Message
from earmark.metrics.options import Options
from earmark.progress import Progress
from earmark.scoring.against_people import RatedCaption, agreement_of_metrics
from earmark.scoring.references import Warn, select_captions, without_generated
from earmark.statistics.ratings import Vote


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
    for _, problem in labels.problems:
        warn(problem)
    by_clip = select_captions(without_generated(labels, warn), "", language)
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
