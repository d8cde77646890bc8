"""What differs between a crowd of raters and a crowd of evaluators."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Assignment, CrowdLink, Participant, Rater
from projects.models import Member, Role

# Paths, because this app cannot import `evaluation`.
TASKS: dict[str, str] = {
    Role.RATER: "annotation.crowds.tasks.RatingTask",
    Role.EVALUATOR: "evaluation.recruiting.crowd.StudyTask",
}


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
    def count_submitted(self, participation: Participant) -> int:
        """How many clips or sheets the participant has submitted since they were admitted."""

    @abstractmethod
    def skipped_clips(self, participation: Participant) -> Iterable[int]:
        """The id of each clip that they have skipped or flagged since then."""

    @abstractmethod
    def release_work(self, member: Member) -> None:
        """Ends the member's lease on what they hold, so that others can be given it."""

    @abstractmethod
    def begin(self, member: Member) -> None:
        """Prepares the batch of a member who has just been admitted."""


class RatingTask(CrowdTask):
    route = "rating:rate"

    @property
    def title(self) -> str:
        return _("Describing clips")

    @property
    def introduction(self) -> str:
        return ngettext(
            "You will listen to one clip and describe what you hear. Then you get your completion "
            "code.",
            "You will listen to %(count)s clips and describe what you hear. Then you get your "
            "completion code.",
            self.link.batch_size,
        ) % {"count": self.link.batch_size}

    @property
    def requires_headphones(self) -> bool:
        return self.link.project.rules.require_headphones

    def has_work(self) -> bool:
        clips = self.link.project.clips
        overdue = Assignment.objects.overdue().filter(clip__in=clips.offerable())
        return clips.with_open_slot().exists() or overdue.exists()

    def count_submitted(self, participation: Participant) -> int:
        done = participation.member.assignments.done()
        return done.filter(annotation__submitted_at__gte=participation.created_at).count()

    def skipped_clips(self, participation: Participant) -> Iterable[int]:
        since = participation.member.assignments.filter(opened_at__gte=participation.created_at)
        return since.filter(state=Assignment.State.SKIPPED).values_list("clip", flat=True)

    def release_work(self, member: Member) -> None:
        member.assignments.end_leases()

    def begin(self, member: Member) -> None:
        quota = member.assignments.done().count() + self.link.batch_size
        Rater.objects.update_or_create(member=member, defaults={"quota": quota})


def task_of(link: CrowdLink) -> CrowdTask:
    return import_string(TASKS[link.role])(link)
