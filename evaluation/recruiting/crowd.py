"""A study as the task of a crowd link."""

from collections.abc import Iterable
from functools import cached_property

from django.db import transaction
from django.db.models import Avg, Count, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.crowds.links import (
    MAX_PARTICIPANTS,
    make_crowd_link,
    prolific_links,
    replace_secret,
    set_crowd_link_open,
)
from annotation.crowds.tasks import CrowdTask
from annotation.models import CrowdLink, Participant
from evaluation.models import Sheet, Study, StudyLink
from evaluation.recruiting.batches import CrowdBatch
from evaluation.studies.kinds import kind_of
from evaluation.studies.progress import abandoned_sheets, visible_clips
from evaluation.studies.sizing import share_out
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
        if self.link.asks_name and self.study:
            return _(kind_of(self.study).invitation) % {"count": self.link.batch_size}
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
        return CrowdBatch(participation).submitted().count()

    def skipped_clips(self, participation: Participant) -> Iterable[int]:
        return CrowdBatch(participation).skipped().values_list("study_clip__clip", flat=True)

    def release_work(self, member: Member) -> None:
        member.sheets.end_leases()

    def begin(self, member: Member) -> None:
        member.sheets.held().release(Sheet.State.EXPIRED)  # Those of an abandoned batch.


@transaction.atomic
def make_study_link(
    *, actor: Member, study: Study, link: CrowdLink, asks_name: bool = False
) -> str:
    """Stores an unsaved link to the study, and returns its path."""
    link.role = Role.EVALUATOR
    study_link = StudyLink(link=link, study=study)  # The link's task needs it for validation.
    path = make_crowd_link(actor=actor, link=link, asks_name=asks_name)
    study_link.save()
    return path


def links_to(study: Study) -> QuerySet[CrowdLink]:
    """Those for Prolific."""
    return prolific_links(study.project).filter(study_link__study=study)


def listener_link(study: Study) -> CrowdLink | None:
    """The study's own link, which asks a listener for nothing but a name."""
    return CrowdLink.objects.filter(study_link__study=study).exclude(secret="").first()


@transaction.atomic
def open_listener_link(
    *, actor: Member, study: Study, replace: bool = False, sheets_each: int | None = None
) -> CrowdLink:
    """Makes the study's own link, or opens it again; with `replace`, at a new address.

    A listener gets a share of the sheets, so that the first few do not use them all up.
    """
    study.lock()
    if link := listener_link(study):
        if replace:
            replace_secret(actor=actor, link=link)
        elif not link.is_open:
            set_crowd_link_open(actor=actor, link=link, is_open=True)
        return link
    clips = study.clips.aggregate(count=Count("pk"), seconds=Avg("clip__duration", default=0))
    size = share_out(study, clips["count"], study.evaluators_per_clip, clips["seconds"])
    link = CrowdLink(
        name=study.name,
        batch_size=sheets_each or size.sheets_each,
        max_participants=MAX_PARTICIPANTS,
    )
    make_study_link(actor=actor, study=study, link=link, asks_name=True)
    return link


def close_listener_link(*, actor: Member, study: Study) -> None:
    """It admits no one new. Those who are in can finish their share."""
    if link := listener_link(study):
        set_crowd_link_open(actor=actor, link=link, is_open=False)
