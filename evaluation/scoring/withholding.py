"""Keeps the text of private clips out of files made from scores that are older than the flag."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext as _

from annotation.privacy import private_names
from captioning.models import SystemCaption
from earmark.scoring.results import ScoreRow, ScoringResult
from earmark.text.tokens import words
from evaluation.models import Leaderboard

WITHHELD = "…"


def public_result(leaderboard: Leaderboard, result: ScoringResult) -> ScoringResult:
    """The result without any deaf baseline's sentence or listed word that no public clip has."""
    if not (private := private_names(leaderboard.snapshot.project)):
        return result
    texts = {text for clip, text in _captions(leaderboard) if clip not in private}

    def is_public(word: str) -> bool:
        return any(word in words(text) for text in texts if word in text.lower())

    def sentence(text: str) -> str:
        return text if text in texts else WITHHELD

    def row(own: ScoreRow) -> ScoreRow:
        commonest = {
            name: [each for each in counts if is_public(each["word"])]
            for name, counts in own.commonest.items()
        }
        name = sentence(own.name) if own.kind == "deaf" else own.name
        return replace(own, name=name, commonest=commonest)

    sentences = {column: sentence(text) for column, text in result.deaf_sentences.items()}
    return replace(result, rows=[*map(row, result.rows)], deaf_sentences=sentences)


def recomputing_notices(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[str]:
    """Why a report's data would give other figures than this `public_result`."""
    if result.is_outdated:
        yield _(
            "An earlier version of Earmark computed these scores. Intervals, tests and "
            "controls have been corrected since."
        )
    if private := private_names(leaderboard.snapshot.project).intersection(result.clips):
        yield _(
            "Scored clips that are now private: %(count)s. Their captions are withheld, so "
            "the automatic scores cannot be recomputed from this report's data. Score again "
            "to leave those clips out."
        ) % {"count": f"{len(private):,}"}
    elif WITHHELD in result.deaf_sentences.values():
        yield _(
            "The deaf baseline's sentence is from a clip that is now private. It is withheld, "
            "so that row cannot be recomputed from this report's data."
        )


def _captions(leaderboard: Leaderboard) -> Iterator[tuple[str, str]]:
    """The clip's name and the text of each caption that the scores rest on."""
    for split in leaderboard.splits_read:
        for clip in leaderboard.snapshot.stream_clips(split):
            yield from ((clip.name, e.text) for e in leaderboard.references_among(clip.captions))
    captions = SystemCaption.objects.filter(system__in=leaderboard.systems)
    yield from captions.values_list("clip__name", "text")
