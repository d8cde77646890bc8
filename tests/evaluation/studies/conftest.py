import pytest

from tests.evaluation.studies.judging import make_systems


@pytest.fixture
def systems(project, admin):
    return make_systems(admin, clips=6)
