from annotation.models import Assessment, RaterWord
from annotation.supervision.assessments import assess_project
from tests.annotation.rating.working import rate


def write(rater, text="A dog barks.", seconds=60, **more):
    """Captions the rater's next clip, as if it had taken `seconds`."""
    return rate(rater, text, seconds=seconds, generated=True, **more).caption


def said(response):
    """The messages on the page that a followed POST led to."""
    return " ".join(map(str, response.context["messages"]))


def assert_assessments_are_fresh(project):
    def stored():
        words = set(RaterWord.objects.values_list("member", "word"))
        return list(Assessment.objects.order_by("pk").values()), words

    kept_up = stored()
    Assessment.objects.all().delete()
    assess_project(project)
    assert kept_up == stored()
