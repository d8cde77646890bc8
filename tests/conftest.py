import shutil
import threading

import pytest
from django.conf import settings as django_settings
from django.db import connections
from django.utils import translation
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers

from projects.models import Role
from tests.factories import client_of, make_member, make_project, run_waiting_jobs
from tests.sites import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
# Hypothesis also draws from the constants of whichever modules earlier tests have imported.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True)
def english():
    """A request leaves its language active on the thread."""
    with translation.override("en"):
        yield


@pytest.fixture
def project(db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"
    return make_project("ward")


@pytest.fixture
def admin(project):
    return make_member(project, Role.ADMIN)


@pytest.fixture
def rater(project):
    return make_member(project, Role.RATER)


@pytest.fixture
def evaluator(project):
    return make_member(project, Role.EVALUATOR)


@pytest.fixture
def outsider(project):
    """The admin of another project."""
    return make_member(make_project(), Role.ADMIN)


@pytest.fixture
def run_jobs(db):
    return run_waiting_jobs


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "home", migrated=True) as site:
        yield site


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=30_000)  # Another test may be training a model meanwhile.
    connections.close_all()  # Inside Playwright's event loop, Django opens other ones.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable, args=["--autoplay-policy=no-user-gesture-required"]
        )
        yield browser
        browser.close()
        connections.close_all()


@pytest.fixture
def new_page(browser):
    """Opens pages in contexts of their own, and fails the test on any script or policy error."""
    contexts, errors = [], []

    def note_policy_error(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", note_policy_error)
        return page

    yield open_page
    for context in contexts:
        context.close()
    # A request that is still being answered would meet the database as it is emptied.
    for thread in threading.enumerate():
        if "process_request_thread" in thread.name:
            thread.join(30)
    assert errors == []


@pytest.fixture
def page_of(live_server, new_page):
    """A page signed in as a member, on this process's server and the test's database."""

    def open_page(member, **options):
        page = new_page(base_url=live_server.url, **options)
        name = django_settings.SESSION_COOKIE_NAME
        session = client_of(member).cookies[name].value
        page.context.add_cookies([{"name": name, "value": session, "url": live_server.url}])
        return page

    return open_page
