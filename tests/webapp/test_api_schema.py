import logging
import os
import re

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from projects.accounts.tokens import issue_api_token
from tests.webapp.routes import known_routes
from tests.world import build_world
from webapp.wsgi import application

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 8))  # Per operation that takes input.


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=str(tmp_path / "schema"))
    assert "/assignments/{id}/annotation/" in (tmp_path / "schema").read_text()


@pytest.mark.browser
@pytest.mark.slow
def test_the_reference_works_offline(admin, page_of):
    page, asked = page_of(admin), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/api/docs/")
    # Swagger UI draws only those operations of a long list that are in view.
    page.get_by_role("heading", name="default").evaluate("row => row.scrollIntoView()")
    expect(page.get_by_text("/api/v1/projects/{slug}/assignments/").first).to_be_visible()
    assert [url for url in asked if not url.startswith(("http://localhost", "data:"))] == []


@pytest.fixture
def one_connection(db):
    """Like Django's test client, keeps requests from closing the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def server_errors(operation, token, path_parameters):
    """Valid and invalid requests, aimed at rows that exist so that they get past the 404."""
    modes = list(schemathesis.GenerationMode) if operation.body or operation.query else []
    strategies = [
        operation.as_strategy(generation_mode=mode, path_parameters=path_parameters)
        for mode in modes or [schemathesis.GenerationMode.POSITIVE]
    ]
    errors = []

    @hypothesis_settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(st.one_of(strategies))
    def send(case):
        with transaction.atomic():
            try:
                status = case.call(headers={"Authorization": f"Bearer {token}"}).status_code
            finally:
                transaction.set_rollback(True)
        if status >= 500:
            errors.append((operation.label, case.query, case.body))

    send()
    return errors


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(one_connection, settings, tmp_path, caplog):
    settings.MEDIA_ROOT = tmp_path
    caplog.set_level(logging.ERROR, "django")
    world = build_world()
    world.admin.user.is_site_admin = True
    world.admin.user.save()
    people = {"admin": world.admin, "evaluator": world.evaluator, "rater": world.rater}
    tokens = {role: issue_api_token(member.user) for role, member in people.items()}
    routes = known_routes(world)
    schema = schemathesis.openapi.from_wsgi("/api/schema/", application)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 80

    errors = []
    for operation in operations:
        admitted, arguments = routes[resolve(re.sub(r"{\w+}", "1", operation.path)).view_name]
        values = {"slug": "ward", "id": arguments.get("pk"), **arguments}
        parameters = {name: values[name] for name in re.findall(r"{(\w+)}", operation.path)}
        errors += server_errors(operation, tokens[min(admitted & set(tokens))], parameters)
    assert errors == []
