"""Finds tags that may mean the same, by their sentence embeddings."""

from collections.abc import Sequence
from typing import NamedTuple

from ml.embeddings import embed
from ml.progress import Progress, no_progress
from ml.tags import read_tag

CONSIDERED = 500  # Tags rarer than this many others hardly move a table.
THRESHOLD = 0.88


class SimilarTag(NamedTuple):
    tag: str
    into: str
    similarity: float


def find_similar(
    tags: Sequence[str], question: str, progress: Progress = no_progress
) -> list[SimilarTag]:
    """Pairs tags, which come commonest first, with a commoner one that is close in meaning.

    A tag that joins another attracts none itself, so that a group cannot drift link by link.
    """

    tags = tags[:CONSIDERED]
    if len(tags) < 2:
        return []
    # With their endings, all words in 声 look alike to a model; without, all single characters do.
    vectors = embed([*tags, *(read_tag(tag, question).key for tag in tags)], progress=progress)
    names, stems = vectors[: len(tags)], vectors[len(tags) :]
    similarity = (names @ names.T).clip(max=stems @ stems.T)

    heads, found = [0], []
    for index in range(1, len(tags)):
        nearest = heads[similarity[index, heads].argmax()]
        if (score := float(similarity[index, nearest])) >= THRESHOLD:
            found.append(SimilarTag(tags[index], tags[nearest], min(score, 1)))
        else:
            heads.append(index)
    return found
