"""Short ways to play a rater's part."""

from datetime import timedelta

from annotation.models import Assignment
from annotation.models.assignments import recount_slots
from annotation.rating.assigning import next_assignment
from annotation.rating.submitting import submit_annotation
from projects.models import Clip, Role
from tests.factories import make_member

ANSWERS = {"sounds": "barking", "sources": "a dog", "qualities": "loud", "location": "a yard"}


def set_rules(project, **rules):
    for name, value in rules.items():
        setattr(project.rules, name, value)
    project.rules.save()


def want_raters(project, count):
    project.raters_per_clip = count
    project.save()


def make_raters(project, count):
    raters = [make_member(project, Role.RATER) for _ in range(count)]
    for rater in raters:
        rater.project = project
    return raters


def offer_clips(project, count, **fields):
    """Clips that can be handed out, for tests that never play them."""
    first = project.clips.count()
    clips = Clip.objects.bulk_create(
        Clip(project=project, name=f"{first + n}.wav", audio="unread.flac", duration=10, **fields)
        for n in range(count)
    )
    recount_slots(project, project.clips.all())
    return clips


def submit(assignment, caption="A dog barks.", answers=ANSWERS, **more):
    return submit_annotation(
        actor=assignment.member, assignment=assignment, answers=answers, caption=caption, **more
    ).annotation


def rate(rater, caption="A dog barks.", **more):
    return submit(next_assignment(actor=rater), caption, **more)


def let_time_pass(**duration):
    for assignment in Assignment.objects.all():
        for column in ("created_at", "opened_at", "expires_at"):
            setattr(assignment, column, getattr(assignment, column) - timedelta(**duration))
        assignment.save()


def open_slots(project):
    """What the counters say, once a recount has been seen to agree with them."""
    counters = project.clips.order_by("id").values_list("open_slots", flat=True)
    before = list(counters.all())
    recount_slots(project, project.clips.all())
    assert list(counters.all()) == before
    return before
