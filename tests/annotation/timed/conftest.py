import pytest

from annotation.models import RatingRules
from projects.models import Project
from tests.annotation.timed.rating import make_timed_clip


@pytest.fixture
def project(project):
    RatingRules.objects.update(require_listening=False)
    Project.objects.update(is_timed=True)
    return Project.objects.get(pk=project.pk)


@pytest.fixture
def clip(project):
    return make_timed_clip(project)
