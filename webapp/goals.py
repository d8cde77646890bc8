"""The steps that the front page and a project's overview show, for each of an admin's goals."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from annotation.models import Caption
from evaluation.studies.progress import is_provisional
from projects.models import Project


class Step(NamedTuple):
    title: object
    advice: object
    route: str
    counted: object
    number: Callable[[Project], int]  # The step is done once this is above 0.


class Goal(NamedTuple):
    title: object
    summary: object
    steps: Sequence[Step]


RECORDINGS = Step(
    _("Add recordings"),
    _("Audio or video, as files, a folder or a zip, with any labels that you have."),
    "importing:list",
    _("Clips"),
    lambda project: project.clips.count(),
)
CAPTIONS = Step(
    _("Collect captions"),
    _("Invite raters by link, or write some captions yourself."),
    "people:list",
    _("Captions"),
    lambda project: project.captions.filter(state__in=Caption.COUNTED).count(),
)
REVIEW = Step(
    _("Review them"),
    _("Accept, edit or reject captions, the most doubtful first."),
    "supervision:review",
    _("Accepted"),
    lambda project: project.captions.filter(state=Caption.State.ACCEPTED).count(),
)
EXPORT = Step(
    _("Export the dataset"),
    _("As a table, or in the layout of a published dataset."),
    "exporting:list",
    _("Exports"),
    lambda project: project.exports.count(),
)
SNAPSHOT = Step(
    _("Take a snapshot"),
    _("A snapshot fixes the text, and splits the clips into train and dev."),
    "snapshots:list",
    _("Snapshots"),
    lambda project: project.snapshots.count(),
)
TRAINING = Step(
    _("Train a model"),
    _("It is scored beside the references and a baseline that cannot hear."),
    "training:list",
    _("Systems"),
    lambda project: project.systems.count(),
)
SYSTEMS = Step(
    _("Add audio and systems"),
    _("The recordings, and a file of captions from each system. References are optional."),
    "comparing:new",
    _("Systems"),
    lambda project: project.systems.count(),
)
LISTENERS = Step(
    _("Ask listeners"),
    _("They open a link and judge the captions, without knowing who wrote them."),
    "studies:list",
    _("Verdicts"),
    lambda project: sum(not is_provisional(s) for s in project.studies.exclude(analysed_at=None)),
)
REPORT = Step(
    _("Write a report"),
    _("One file with the verdict, the tables and the methods."),
    "reports:list",
    _("Reports"),
    lambda project: project.reports.count(),
)

GOALS = {
    "compare": Goal(
        _("Compare systems"),
        _("You have audio and what models wrote about it, and want to know which is better."),
        [SYSTEMS, LISTENERS, REPORT],
    ),
    "dataset": Goal(
        _("Build a dataset"),
        _("You have audio, and want people to caption it."),
        [RECORDINGS, CAPTIONS, REVIEW, EXPORT],
    ),
    "paper": Goal(
        _("The paper's whole loop"),
        _("Collect captions, train a model on them, and have listeners judge it."),
        [RECORDINGS, CAPTIONS, SNAPSHOT, TRAINING, LISTENERS, REPORT],
    ),
}


def likely_goal(project: Project) -> Goal:
    return GOALS["compare" if project.systems.exists() else "dataset"]


def progress_towards(goal: Goal, project: Project) -> list[tuple[Step, int, bool]]:
    """Each step with its number, and whether it is the next one to do."""
    numbers = [step.number(project) for step in goal.steps]
    # Steps may be skipped: someone who imports labels needs no raters.
    reached = max((place for place, number in enumerate(numbers, 1) if number), default=0)
    return [(step, numbers[place], place == reached) for place, step in enumerate(goal.steps)]
