"""Rating as the task of a crowd link."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.crowds.tasks import CrowdTask, Work
from annotation.models import Assignment, Participant, Rater
from projects.models import Member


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

    def work_of(self, participation: Participant) -> Work:
        assignments = participation.member.assignments
        done = assignments.done().filter(annotation__submitted_at__gte=participation.created_at)
        skipped = assignments.filter(
            state=Assignment.State.SKIPPED, opened_at__gte=participation.created_at
        )
        flagged = skipped.filter(clip__in=participation.member.flags.values("clip")).count()
        return Work(done.count(), flagged, skipped.count() - flagged)

    def release_work(self, member: Member) -> None:
        member.assignments.end_leases()

    def begin(self, member: Member) -> None:
        quota = member.assignments.done().count() + self.link.batch_size
        Rater.objects.update_or_create(member=member, defaults={"quota": quota})
