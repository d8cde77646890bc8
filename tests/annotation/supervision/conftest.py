import pytest

from tests.annotation.rating.working import make_raters, set_rules
from tests.factories import api_of, client_of


@pytest.fixture
def project(project):
    set_rules(project, require_listening=False)
    return project


@pytest.fixture
def raters(project):
    return make_raters(project, 4)


@pytest.fixture
def client(admin):
    client = client_of(admin)
    client.defaults["HTTP_REFERER"] = "http://testserver/p/ward/clips/"
    return client


@pytest.fixture
def api(admin):
    """Calls the project's API as its admin."""
    client = api_of(admin)

    def call(method, path, body=None):
        options = {} if method == "get" else {"content_type": "application/json"}
        return getattr(client, method)(f"/api/v1/projects/ward/{path}", body, **options)

    return call
