"""Pairs: a sheet has the captions of two systems, and the evaluator says which is better.

The two captions' values are "better" and "worse", or both "equal".
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from earmark.files.rating_records import Choice, Vote
from earmark.statistics.results.figures import Wording
from earmark.statistics.results.pairs import PairsResult
from evaluation.models import Item, Sheet, Study
from evaluation.studies.kinds.base import (
    AnsweredSheet,
    Figure,
    Preset,
    StudyKind,
    both,
    criterion,
    intervals_figure,
)
from evaluation.studies.shown_text import look_identical
from projects.languages import localized

BETTER, WORSE, EQUAL = "better", "worse", "equal"
CHOICES: dict[str, Choice] = {BETTER: "a", WORSE: "b", EQUAL: "equal"}  # By the first's value.

QUESTION = both("Which caption describes the sound better?", "哪条描述更符合这段声音？")


class Pairs(StudyKind):
    name = "pairs"
    title = gettext_noop("Pairs")
    summary = gettext_noop("Choose the better of two captions, with one key.")
    invitation = gettext_noop(
        "You will hear up to %(count)s clips, and choose the better of two descriptions of each."
    )
    presets = {"preference": Preset(title, [criterion({}, QUESTION)])}
    references_shown = 3
    references_hint = gettext_noop("One of them is drawn for a pair. 0 leaves them out.")
    columns = (
        "clip", "evaluator", "system_a", "system_b", "caption_a", "caption_b", "choice", "item_a",
        "item_b", "seconds", "evaluator_marks", "generated", "stopping", "source", "automatic",
    )  # fmt: skip
    timed_columns = ("events_a", "events_b")
    difference_label = gettext_noop("Win rate above one half, such as 0.1")
    largest_difference = 0.5
    assumed_difference = 0.1
    assumed_seconds = 20

    def check(self, study: Study, systems: int) -> None:
        super().check(study, systems)
        if systems + bool(study.references_shown) < 2:
            raise InputError("Pairs need two systems, or a system and the references.")

    def arrange(self, study: Study, sheet: Sheet, items: Sequence[Item]) -> list[Item]:
        """Two systems' captions. Each system of a pair is first as often as the other."""
        systems = list(dict.fromkeys(item.system for item in items))  # The same for every clip.
        numbers = {system: number for number, system in enumerate(systems)}
        given: Counter[str] = Counter()
        counts = study.sheets.exclude(slot=None).values_list("state", "pair").annotate(n=Count("*"))
        for _state, shown, count in counts:  # By state too, since the index is in that order.
            given[shown] += count

        def key(pair: Sequence[str]) -> str:
            return "-".join(str(numbers[system]) for system in pair)

        # Shuffled, so that chance decides between pairs, and sides, that have as many sheets.
        pairs = [(b, a) if random.getrandbits(1) else (a, b) for a, b in combinations(systems, 2)]
        random.shuffle(pairs)
        if len(pairs) > 1 and (latest := _latest_result(study)):
            pair = random.choices(pairs, latest.overall.draw_weights(pairs))[0]
        else:
            pair = min(pairs, key=lambda pair: given[key(pair)] + given[key(pair[::-1])])
        sides = min(pair, pair[::-1], key=lambda sides: given[key(sides)])
        sheet.pair = key(sides)
        return [random.choice([each for each in items if each.system == side]) for side in sides]

    def tie_value(self, study: Study, items: Sequence[Item]) -> str | None:
        return EQUAL if look_identical(study, *items) else None

    def is_adaptive(self, study: Study) -> bool:
        return study.systems.count() + bool(study.references_shown) > 2

    def changes_draws(self, result: PairsResult) -> bool:
        pairs = [(pair.a, pair.b) for pair in result.comparisons]
        return len(set(result.overall.draw_weights(pairs))) > 1

    def clean(
        self, study: Study, texts: Mapping[str, str], scores: Mapping[str, Any]
    ) -> dict[str, Any]:
        values = sorted(map(str, scores.values()))
        if scores.keys() != texts.keys() or values not in ([BETTER, WORSE], [EQUAL, EQUAL]):
            raise InputError("Call one caption “better” and the other “worse”, or both “equal”.")
        return dict(scores)

    def sheet_size(self, study: Study) -> int | None:
        return 2

    def describe(self, study: Study, text: str, value: Any) -> str:
        words = {BETTER: _("The better one"), WORSE: _("The worse one"), EQUAL: _("They are equal")}
        return words[value]

    def passes_decoy(self, study: Study, decoy: Any, others: Sequence[Any]) -> bool:
        """Whether it lost. A system's caption may be as wrong as a decoy, but not a reference."""
        return decoy == WORSE or (decoy == EQUAL and not study.references_shown)

    def agrees(self, study: Study, first: Mapping[Any, Any], again: Mapping[Any, Any]) -> bool:
        """Whether the choice was not reversed."""
        return all({first[key], value} != {BETTER, WORSE} for key, value in again.items())

    def records(self, study: Study, answer: AnsweredSheet) -> Iterator[Vote]:
        (a, value, _first), (b, *_rest) = answer.captions
        yield Vote(
            answer.clip, answer.evaluator, a.system, b.system, a.text, b.text, CHOICES[value],
            item_a=str(a.pk), item_b=str(b.pk), source=answer.source,
        )  # fmt: skip

    def unanswered(self, study: Study, clip: str, items: Sequence[Item]) -> Iterator[Vote]:
        # Its pair was never chosen. Only the number of missing votes is reported.
        yield Vote(clip, "", items[0].system, items[-1].system, "", "", None)

    def rows(self, study: Study, answer: AnsweredSheet) -> Iterator[dict[str, Any]]:
        cells = (rated.events_cell for rated in answer.captions)
        events = dict(zip(self.timed_columns, cells, strict=True))
        more = events | {"automatic": answer.is_automatic}
        return (asdict(vote) | more for vote in self.records(study, answer))

    def design(self, study: Study) -> str:
        return _(
            "Asked “%(question)s”, listeners chose one of two systems' captions or called them "
            "equal. The systems of a pair took turns to be shown first."
        ) % {"question": localized(study.question)}

    def figures(self, study: Study, result: PairsResult, wording: Wording) -> list[Figure]:
        rankings = {_("Strength"): result.overall, _("At equal length"): result.length_adjusted}
        figures = []
        for label, ranking in rankings.items():
            if ranking and ranking.ranking:
                rows = [(wording.label(s.system), s.strength, s.ci95) for s in ranking.ranking]
                figures.append(intervals_figure(rows, label, (None, None)))
        return figures


def _latest_result(study: Study) -> PairsResult | None:
    stored = Study.objects.values_list("analysis__all", flat=True).get(pk=study.pk)
    return PairsResult.from_json(stored) if stored else None
