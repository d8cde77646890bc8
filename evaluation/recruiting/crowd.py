"""A study as the task of a crowd link."""

from collections.abc import Iterable
from functools import cached_property

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.crowds.links import make_crowd_link
from annotation.crowds.tasks import CrowdTask
from annotation.models import CrowdLink, Participant
from evaluation.models import Sheet, Study, StudyLink
from evaluation.recruiting.batches import Batch
from evaluation.studies.progress import abandoned_sheets, visible_clips
from projects.models import Member, Role


class StudyTask(CrowdTask):
    route = "studies:judge"

    @cached_property
    def study(self) -> Study | None:
        """None once it has been deleted."""
        study_link = getattr(self.link, "study_link", None)
        return study_link and study_link.study

    @property
    def title(self) -> str:
        if self.study is None:
            return _("A deleted study")
        return _("The study “%(name)s”") % {"name": self.study.name}

    @property
    def introduction(self) -> str:
        return ngettext(
            "You will listen to one clip and judge descriptions of it. Then you get your "
            "completion code.",
            "You will listen to %(count)s clips and judge descriptions of them. Then you get your "
            "completion code.",
            self.link.batch_size,
        ) % {"count": self.link.batch_size}

    @property
    def requires_headphones(self) -> bool:
        return self.study is not None and self.study.require_headphones

    def has_work(self) -> bool:
        if self.study is None or self.study.closed_at:
            return False
        clips = visible_clips(self.study)
        abandoned = abandoned_sheets(self.study).filter(study_clip__in=clips)
        return clips.filter(open_slots__gt=0).exists() or abandoned.exists()

    def count_submitted(self, participation: Participant) -> int:
        return Batch(participation).submitted().count()

    def skipped_clips(self, participation: Participant) -> Iterable[int]:
        return Batch(participation).skipped().values_list("study_clip__clip", flat=True)

    def release_work(self, member: Member) -> None:
        member.sheets.end_leases()

    def begin(self, member: Member) -> None:
        member.sheets.held().release(Sheet.State.EXPIRED)  # Those of an abandoned batch.


@transaction.atomic
def make_study_link(*, actor: Member, study: Study, link: CrowdLink) -> str:
    """Stores an unsaved link to the study and returns its path, which cannot be shown again."""
    link.role = Role.EVALUATOR
    study_link = StudyLink(link=link, study=study)  # The link's task needs it for validation.
    path = make_crowd_link(actor=actor, link=link)
    study_link.save()
    return path


def links_to(study: Study) -> QuerySet[CrowdLink]:
    return CrowdLink.objects.filter(study_link__study=study)
