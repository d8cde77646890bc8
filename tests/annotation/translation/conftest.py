import pytest

from annotation.translation.jobs import start_translation
from earmark.services.translation.services import find_service
from tests.earmark.services.translation.stand_ins import baidu, openai  # noqa: F401
from tests.factories import make_caption, make_clip


@pytest.fixture
def captions(project, rater):
    """Two of the three share a sentence, and all share an answer."""
    first, second = (make_clip(project, name, media=False) for name in ("a.wav", "b.wav"))
    return [
        make_caption(
            first,
            "Rain\nfalls",
            answers={"sounds": "rain\nwind", "location": "street"},
            member=rater,
        ),
        make_caption(first, "A door", answers={"sounds": "/", "location": "street"}),
        make_caption(second, "A door", answers={"location": "street"}),
    ]


@pytest.fixture
def translate(admin, run_jobs):
    def translate(service="openai", target="de"):
        start_translation(actor=admin, service=find_service(service), source="en", target=target)
        [job] = run_jobs(may_fail=True)
        return job

    return translate
