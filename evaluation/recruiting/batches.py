"""A crowd participant's batch: a number of sheets of one study, hidden checks included."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from annotation.crowds.participants import current_participation
from annotation.models import Participant
from evaluation.models import Sheet, Study
from projects.models import Member, Role


@dataclass(frozen=True)
class CrowdBatch:
    participation: Participant

    @property
    def studies(self) -> QuerySet[Study]:
        """The link's study, unless it has been deleted."""
        return Study.objects.filter(study_links__link=self.participation.link_id)

    def submitted(self) -> QuerySet[Sheet]:
        """Those since they were admitted. Correcting a sheet of an earlier batch adds none."""
        since = self.participation.created_at
        is_new = Q(created_at__gte=since) | Q(replaced_scores=[])
        return self._sheets().filter(is_new, is_automatic=False, submitted_at__gte=since)

    def skipped(self) -> QuerySet[Sheet]:
        since = self._sheets().filter(created_at__gte=self.participation.created_at)
        return since.filter(state=Sheet.State.SKIPPED)

    def room(self) -> int:
        """How many more sheets they may be given, beside those that they hold."""
        if self.participation.has_ended:
            return 0
        held = self._sheets().filter(state=Sheet.State.OPEN)
        return max(0, self.participation.link.batch_size - (self.submitted() | held).count())

    def _sheets(self) -> QuerySet[Sheet]:
        return Sheet.objects.filter(evaluator=self.participation.member_id, study__in=self.studies)


def studies_for(evaluator: Member) -> QuerySet[Study]:
    """All of the project's studies or, for someone who came by a link, that of their batch."""
    batch = batch_of(evaluator)
    return batch.studies if batch else evaluator.project.studies.all()


def open_studies_for(evaluator: Member) -> QuerySet[Study]:
    return studies_for(evaluator).filter(closed_at=None)


def batch_of(evaluator: Member) -> CrowdBatch | None:
    """None for an invited evaluator."""
    participation = current_participation(evaluator, Role.EVALUATOR)
    return CrowdBatch(participation) if participation else None
