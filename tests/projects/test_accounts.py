import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from projects.accounts.tokens import issue_api_token, issue_set_up_link, issue_sign_in_link
from projects.models import Attempt, Token, User
from projects.people.members import create_user
from tests.factories import client_of

PASSWORD = "a quiet corridor"


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def test_the_set_up_link_creates_one_admin(db, client):
    link, spare = issue_set_up_link(), issue_set_up_link()
    client.post(link, {"name": "admin", "password": PASSWORD})
    assert User.objects.get().is_site_admin
    assert is_signed_in(client)
    for spent in (link, spare):
        assert Client().post(spent, {"name": "second", "password": PASSWORD}).status_code == 404


def test_a_refused_form_does_not_spend_the_set_up_link(db, client):
    create_user("Taken")
    link = issue_set_up_link()
    assert "too common" in client.post(link, {"name": "admin", "password": "password"}).text
    assert "already uses" in client.post(link, {"name": "taken", "password": PASSWORD}).text
    assert client.post(link, {"name": "admin", "password": PASSWORD}).status_code == 302


def test_a_sign_in_link_outlives_a_preview_and_works_once(rater, client):
    link = issue_sign_in_link(rater.user)
    assert Client().get(link).status_code == 200
    client.post(link)
    assert is_signed_in(client)
    assert Client().post(link).status_code == 404


def test_a_sign_in_link_expires(rater, client):
    link = issue_sign_in_link(rater.user)
    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(link).status_code == 404


def test_a_sign_in_link_is_no_api_token(rater, client):
    secret = issue_sign_in_link(rater.user).split("/")[2]
    response = client.get("/api/v1/projects/", headers={"Authorization": f"Bearer {secret}"})
    assert response.status_code == 401


def test_tokens_are_stored_hashed_and_can_be_revoked(rater):
    owner = client_of(rater)
    page = owner.post("/account/", {"label": "script"}, follow=True).text
    secret = re.search(r'id="secret"[^>]* value="(\w+)"', page)[1]
    assert secret not in str(list(Token.objects.values()))
    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert script.get("/api/v1/projects/").json()["results"][0]["slug"] == "ward"
    owner.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert script.get("/api/v1/projects/").status_code == 401


def test_no_one_revokes_anothers_token(admin, rater):
    issue_api_token(rater.user)
    url = f"/account/tokens/{Token.objects.get().pk}/revoke/"
    assert client_of(admin).post(url).status_code == 404


def test_guessing_a_password_is_stopped_for_a_while(db, client):
    create_user("admin", PASSWORD)
    for name in ["admin", "ADMIN", " admin ", "ａｄｍｉｎ", "Admin"] * 2:
        assert client.post("/sign-in/", {"username": name, "password": "no"}).status_code == 200
    right = {"username": "Admin", "password": PASSWORD}
    assert client.post("/sign-in/", right).status_code == 429
    Attempt.objects.update(made_at=timezone.now() - timedelta(minutes=16))
    assert client.post("/sign-in/", right).status_code == 302


@pytest.mark.parametrize("route", ["join", "sign-in", "set-up"])
def test_guessing_links_is_stopped_by_address(db, client, route):
    answers = [
        client.get(f"/{route}/{n}/", headers={"X-Forwarded-For": f"10.0.0.{n}"}).status_code
        for n in range(51)
    ]
    assert answers == [404] * 50 + [429]
    assert client.get(f"/{route}/x/", REMOTE_ADDR="10.1.1.1").status_code == 404
