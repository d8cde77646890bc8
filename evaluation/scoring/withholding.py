"""Keeps the text of private clips out of a report, whose scores may be older than the flag."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from django.utils.translation import gettext as _

from annotation.privacy import private_names
from earmark.scoring.findings import Finding
from earmark.scoring.results import Row, ScoringResult
from earmark.text.tokens import words
from evaluation.models import Leaderboard
from evaluation.scoring.work import Inputs, read_inputs

WITHHELD = "…"


class PublicScores:
    """A leaderboard's result and inputs, without any text that only private clips have."""

    def __init__(self, leaderboard: Leaderboard, result: ScoringResult) -> None:
        self.leaderboard = leaderboard
        self.private = private_names(leaderboard.snapshot.project)
        self.inputs = read_inputs(leaderboard)  # These never have a private clip.
        self.private_count = len(self.private.intersection(result.clips))
        self.is_deaf_withheld = False
        self.result = self._without_private_text(result) if self.private else result

    def notices(self) -> Iterator[Finding]:
        """Why recomputing the scores from the report's data would give other figures."""
        if self.result.is_outdated:
            text = _(
                "An earlier version of Earmark computed these scores. Intervals, tests and "
                "controls have been corrected since."
            )
            yield Finding("warning", text)
        if self.private_count:
            text = _(
                "Scored clips that are now private: %(count)s. Their captions are withheld, so "
                "the automatic scores cannot be recomputed from this report's data. Score again "
                "to leave those clips out."
            )
            yield Finding("warning", text % {"count": f"{self.private_count:,}"})
        elif self.is_deaf_withheld:
            text = _(
                "The deaf baseline's sentence is from a clip that is now private. It is withheld, "
                "so that row cannot be recomputed from this report's data."
            )
            yield Finding("warning", text)

    def _without_private_text(self, result: ScoringResult) -> ScoringResult:
        texts = set(_texts(self.inputs))
        vocabulary = {word for text in texts for word in words(text)}

        def sentence(text: str) -> str:
            self.is_deaf_withheld |= text not in texts
            return text if text in texts else WITHHELD

        def row(own: Row) -> Row:
            commonest = {
                name: [each for each in counts if vocabulary.issuperset(words(each["word"]))]
                for name, counts in own.commonest.items()
            }
            name = sentence(own.name) if own.kind == "deaf" else own.name
            return replace(own, name=name, commonest=commonest)

        sentences = {column: sentence(text) for column, text in result.deaf_sentences.items()}
        return replace(result, rows=[*map(row, result.rows)], deaf_sentences=sentences)


def _texts(inputs: Inputs) -> Iterator[str]:
    hypotheses = (own.values() for own in inputs.systems.values())
    for sentences in chain(inputs.references.values(), inputs.train.values(), hypotheses):
        yield from (each.text for each in sentences)
