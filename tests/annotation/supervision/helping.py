from annotation.models import Assessment, RaterWord
from annotation.supervision.assessments import assess_clips, recount_vocabularies
from tests.annotation.rating.working import rate


def write(rater, text="A dog barks.", seconds=60, **more):
    """Captions the rater's next clip, as if it had taken `seconds`."""
    return rate(rater, text, seconds=seconds, generated=True, **more).caption


def said(response):
    """The messages on the page that a followed POST led to."""
    return " ".join(map(str, response.context["messages"]))


def assess_project(project):
    """Recomputes all assessments and vocabularies, after annotations were stored in bulk."""
    assess_clips(project.clips.all())
    recount_vocabularies(project.members.all())


def assert_assessments_are_fresh(project):
    def stored():
        words = set(RaterWord.objects.values_list("member", "word"))
        return list(Assessment.objects.order_by("pk").values()), words

    kept_up = stored()
    Assessment.objects.all().delete()
    assess_project(project)
    assert kept_up == stored()
