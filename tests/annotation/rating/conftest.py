import pytest

from tests.annotation.rating.working import set_rules


@pytest.fixture
def project(project):
    """Listening is asked only by the tests that are about it."""
    set_rules(project, require_listening=False)
    return project
