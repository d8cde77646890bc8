from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind
from projects.models import Clip, Job, Member

RETRY_AFTER = timedelta(minutes=10)

# A migration queues it, since migrations themselves leave stored files alone.
SEEK_TABLES = JobKind(
    "seek_tables",
    gettext_noop("Adding seek tables to older clips"),
    "projects.media.sound.add_missing_seek_tables",
)
ANALYSE = JobKind(
    "analyse_clips",
    gettext_noop("Preparing clips for the timeline"),
    "projects.media.analyses.analyse_clips",
)


@transaction.atomic
def request_analysis(clip: Clip) -> None:
    """Starts the job, unless one is under way or has just stopped on this clip. Pages ask again."""
    project = clip.project
    project.lock()
    has_just_stopped = Q(arguments__clip=clip.pk, finished_at__gt=timezone.now() - RETRY_AFTER)
    jobs = project.jobs.filter(kind=ANALYSE.name).exclude(state=Job.State.DONE)
    if not jobs.filter(Q(state__in=Job.UNFINISHED) | has_just_stopped).exists():
        ANALYSE.start(Member.operator(project), clip=clip.pk)
