"""Which clips an evaluator may judge, and how many they have behind and before them."""

from django.db.models import Avg, Count, QuerySet

from annotation.models import Revision
from evaluation.models import Sheet, StudyClip
from projects.models import Clip, Member


def clips_for(evaluator: Member) -> QuerySet[StudyClip]:
    """No one judges a clip that is withheld, or one whose captions they wrote or edited."""
    return (
        StudyClip.objects.filter(study__project=evaluator.project, clip__state=Clip.State.ACTIVE)
        .exclude(clip__in=evaluator.captions.values("clip"))
        .exclude(clip__in=Revision.objects.filter(replaced_by=evaluator).values("caption__clip"))
    )


def clips_left(evaluator: Member) -> QuerySet[StudyClip]:
    seen = evaluator.sheets.filter(kind=Sheet.Kind.ORDINARY).exclude(state=Sheet.State.EXPIRED)
    wanting = clips_for(evaluator).filter(study__closed_at=None, open_slots__gt=0)
    return wanting.exclude(pk__in=seen.values("study_clip"))


def workload(evaluator: Member) -> dict[str, float | None]:
    submitted = evaluator.sheets.filter(state=Sheet.State.SUBMITTED)
    held = evaluator.sheets.filter(state=Sheet.State.OPEN)
    return {
        **submitted.aggregate(done=Count("pk"), mean_seconds=Avg("seconds")),
        "left": held.count() + clips_left(evaluator).count(),
    }
