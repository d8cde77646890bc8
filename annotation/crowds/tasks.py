"""What differs between a crowd of raters and a crowd of evaluators."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from django.utils.module_loading import import_string

from annotation.models import CrowdLink, Participant
from projects.models import Member, Role

TASKS: dict[str, str] = {
    Role.RATER: "annotation.rating.crowd.RatingTask",
    Role.EVALUATOR: "evaluation.recruiting.crowd.StudyTask",
}


class Work(NamedTuple):
    done: int
    flagged: int  # Left unanswered, with a word to the admins on what is wrong with the clip.
    skipped: int  # Left unanswered without one.


class CrowdTask(ABC):
    """The work that one link gives to its participants."""

    route: str  # Of the page on which they work.

    def __init__(self, link: CrowdLink) -> None:
        self.link = link

    @property
    @abstractmethod
    def title(self) -> str:
        """The task's name, for admins."""

    @property
    @abstractmethod
    def introduction(self) -> str:
        """What a participant reads before they start."""

    @property
    @abstractmethod
    def requires_headphones(self) -> bool: ...

    @abstractmethod
    def has_work(self) -> bool:
        """Whether a newcomer would get anything to do."""

    @abstractmethod
    def work_of(self, participation: Participant) -> Work:
        """What the participant has done with their clips since they were admitted."""

    @abstractmethod
    def release_work(self, member: Member) -> None:
        """Ends the member's lease on what they hold, so that others can be given it."""

    def begin(self, member: Member) -> None:  # noqa: B027
        """Prepares the batch of a member who has just been admitted."""


def task_of(link: CrowdLink) -> CrowdTask:
    return import_string(TASKS[link.role])(link)
