from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Example
from annotation.rating.flags import flag_clip
from annotation.supervision.review import decide
from tests.annotation.rating.working import make_raters, offer_clips
from tests.annotation.supervision.helping import write

PAGES = [
    "/p/ward/progress/", "/p/ward/progress/raters.csv", "/p/ward/clips/", "/p/ward/clips/?q=dog",
    "/p/ward/clips/?only=flagged", "/p/ward/review/", "/p/ward/review/?state=accepted",
    "/p/ward/review/flags/", "/p/ward/setup/",
    *(
        f"/api/v1/projects/ward/{name}/"
        for name in ("clips", "captions", "review-queue", "reviews", "open-flags")
    ),
]  # fmt: skip


def add_a_scene(project, admin):
    """With a clip, raters, reviews, a revision, a flag and an example of its own."""
    scene = project.scenes.create(name=f"scene {project.scenes.count()}")
    (clip,) = offer_clips(project, 1, scene=scene, split=scene.name)
    raters = make_raters(project, 3)
    _, edited, accepted = (write(rater) for rater in raters)
    decide(actor=admin, caption=edited, decision="edit", text="A dog yelps.")
    decide(actor=admin, caption=accepted, decision="accept")
    flag_clip(actor=raters[0], clip=clip, reason="broken")
    Example.objects.create(clip=clip)


def test_the_number_of_queries_does_not_grow_with_the_data(project, admin, client):
    def count(url):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    add_a_scene(project, admin)
    small = {url: count(url) for url in PAGES}
    for _ in range(4):
        add_a_scene(project, admin)
    assert {url: count(url) for url in PAGES} == small
