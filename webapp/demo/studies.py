"""The demo's studies, one of each kind, and the program that answers in place of evaluators."""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from earmark.progress import Progress
from evaluation.models import Study
from evaluation.recruiting.crowd import open_listener_link
from evaluation.studies.jobs import start_analysis
from evaluation.studies.kinds import KINDS
from evaluation.studies.kinds.pairs import BETTER, EQUAL, WORSE
from evaluation.studies.lifecycle import open_study
from evaluation.studies.sheets import next_sheet, submit_sheet
from evaluation.studies.shown_text import shown_texts, split_into_words
from projects.models import Member
from webapp.demo.scenes import SOUNDS, SyntheticScene

NAMES = {"scale": "Generated ratings", "errors": "Generated marks", "pairs": "Generated votes"}
ATTENTION = 0.9  # The chance of noticing an error.

Texts = Mapping[str, str]  # By the captions' ids.


def run_studies(
    actor: Member, evaluators: Sequence[Member], rng: random.Random, progress: Progress
) -> None:
    studies = [_study(actor, kind, len(evaluators)) for kind in NAMES]
    for done, member in enumerate(evaluators, start=1):
        evaluator = GeneratedEvaluator(actor.project.language, rng)
        while sheet := next_sheet(actor=member):
            scene = SyntheticScene.named(sheet.study_clip.clip.name)
            scores = evaluator.answers[sheet.study.kind](scene, shown_texts(sheet))
            submit_sheet(actor=member, sheet=sheet, scores=scores, seconds=rng.uniform(15, 30))
        progress("Generating ratings", done, len(evaluators))
    for study in studies:
        start_analysis(actor=actor, study=study)
        open_listener_link(actor=actor, study=study)


def _study(actor: Member, kind: str, evaluators: int) -> Study:
    project = actor.project
    study = Study(
        name=NAMES[kind],
        kind=kind,
        references_shown=KINDS[kind].references_shown,
        evaluators_per_clip=evaluators + 1,  # One place stays open, for whoever tries the page.
    )
    return project.studies.filter(kind=kind).first() or open_study(
        actor=actor, study=study, systems=list(project.systems.all())
    )


class GeneratedEvaluator:
    """Judges a caption by which of the scene's sounds it names, with some noise."""

    def __init__(self, language: str, rng: random.Random) -> None:
        self.language, self.rng = language, rng
        self.leniency = rng.gauss(0, 0.2)
        self.answers: dict[str, Callable[[SyntheticScene, Texts], dict[str, Any]]] = {
            "scale": self.scores,
            "pairs": self.vote,
            "errors": self.marks,
        }

    def scores(self, scene: SyntheticScene, texts: Texts) -> dict[str, Any]:
        merits = {key: self._merit(scene, text) for key, text in texts.items()}
        return {key: min(4, max(1, round(merit))) for key, merit in merits.items()}

    def vote(self, scene: SyntheticScene, texts: Texts) -> dict[str, Any]:
        first, second = (self._merit(scene, text) for text in texts.values())
        values = (BETTER, WORSE) if first > second else (WORSE, BETTER)
        return dict(
            zip(texts, (EQUAL, EQUAL) if abs(first - second) < 0.3 else values, strict=True)
        )

    def marks(self, scene: SyntheticScene, texts: Texts) -> dict[str, Any]:
        return {
            key: {"marked": self._wrong_words(scene, text), "missing": self._missing(scene, text)}
            for key, text in texts.items()
        }

    def _merit(self, scene: SyntheticScene, text: str) -> float:
        merit = 1.2 + 1.1 * scene.sounds_named_in(text, self.language)
        return self.rng.gauss(merit + self.leniency, 0.45)

    def _wrong_words(self, scene: SyntheticScene, text: str) -> list[int]:
        absent = [getattr(sound, self.language) for sound in SOUNDS if sound not in scene.sounds]
        spans = [
            range(start, start + len(phrase))
            for words in absent
            for phrase in words.phrases
            if (start := text.find(phrase)) >= 0 and self.rng.random() < ATTENTION
        ]
        starts = accumulate(map(len, split_into_words(text)), initial=0)
        return [place for place, start in enumerate(starts) if any(start in s for s in spans)]

    def _missing(self, scene: SyntheticScene, text: str) -> list[str]:
        present = [getattr(sound, self.language) for sound in scene.sounds]
        unnamed = [words for words in present if not any(each in text for each in words.phrases)]
        return [words.tag for words in unnamed if self.rng.random() < ATTENTION]
