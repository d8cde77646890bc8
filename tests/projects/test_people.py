from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.core.exceptions import PermissionDenied
from django.test import Client
from django.utils import timezone

from annotation.corpus_queries import read_corpus
from earmark.errors import InputError
from projects.deletion import delete
from projects.models import AuditEntry, Invitation, Role, User
from projects.people.invitations import invite
from projects.people.members import change_member, enrol, erase_identity, new_sign_in_link
from tests.factories import api_of, client_of, make_caption, make_clip
from webapp.commands.people import member_group


def test_an_invitation_admits_as_many_as_it_says(admin):
    link = invite(actor=admin, role=Role.EVALUATOR, days=1, max_uses=2)
    answers = [Client().post(link, {"name": f"guest {n}"}).status_code for n in range(3)]
    assert answers == [302, 302, 404]
    guests = admin.project.members.exclude(pk=admin.pk)
    assert [guest.roles for guest in guests] == [[Role.EVALUATOR]] * 2


def test_an_invitation_expires(admin, client):
    link = invite(actor=admin, role=Role.RATER, days=1, max_uses=5)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(link, {"name": "late"}).status_code == 404


def test_a_taken_name_does_not_open_that_account(admin, client):
    link = invite(actor=admin, role=Role.RATER, days=1, max_uses=1)
    assert "already uses" in client.post(link, {"name": admin.user.name.upper()}).text
    assert Invitation.objects.get().uses == 0


def test_letter_case_does_not_tell_names_apart_in_any_script(admin, client):
    link = invite(actor=admin, role=Role.RATER, days=1, max_uses=3)
    assert Client().post(link, {"name": "Émile (2)"}).status_code == 302
    assert "already uses" in client.post(link, {"name": "émile (2)"}).text


@pytest.mark.parametrize(
    ("host", "origin"),
    [("127.0.0.1:8000", "http://192.0.2.1:8000"), ("testserver", "http://testserver")],
)
def test_an_admin_at_the_server_gets_links_that_others_can_open(admin, settings, host, origin):
    settings.PUBLIC_ORIGIN = "http://192.0.2.1:8000"
    url = "/api/v1/projects/ward/invitations/"
    link = api_of(admin).post(url, {"role": "rater"}, headers={"Host": host}).json()["link"]
    assert link.startswith(f"{origin}/join/")


def test_an_invitation_adds_a_role_to_a_member(admin, rater):
    client_of(rater).post(invite(actor=admin, role=Role.EVALUATOR, days=1, max_uses=1))
    rater.refresh_from_db()
    assert rater.roles == [Role.RATER, Role.EVALUATOR]


def test_a_rater_cannot_invite(rater):
    with pytest.raises(PermissionDenied):
        invite(actor=rater, role=Role.ADMIN, days=1, max_uses=1)


def test_someone_deactivated_stays_out(admin, rater):
    change_member(actor=admin, member=rater, roles=["rater"], active=False)
    client_of(rater).post(invite(actor=admin, role=Role.RATER, days=1, max_uses=1))
    assert client_of(rater).get("/p/ward/").status_code == 404
    assert api_of(rater).get("/api/v1/projects/ward/").status_code == 404


def test_the_last_admin_cannot_step_down(admin):
    with pytest.raises(InputError, match="at least one"):
        change_member(actor=admin, member=admin, roles=["rater"], active=True)
    admin.refresh_from_db()
    assert admin.is_admin


@pytest.mark.parametrize("action", [new_sign_in_link, erase_identity])
def test_an_admin_has_no_power_over_someone_who_works_elsewhere(admin, outsider, action):
    member = enrol(admin.project, outsider.user, Role.RATER)
    with pytest.raises(InputError, match="outside your projects"):
        action(actor=admin, member=member)


def test_erasing_keeps_the_work_under_a_pseudonym(admin, rater):
    name, browser, script = rater.user.name, client_of(rater), api_of(rater)
    make_caption(make_clip(rater.project, media=False), "A door slams.", member=rater)
    new_sign_in_link(actor=admin, member=rater)
    client_of(admin).post(f"/p/ward/people/{rater.pk}/erase/", {"confirm": ""})
    assert name not in str([*User.objects.values(), *AuditEntry.objects.values()])
    assert read_corpus(rater.project).clips[0].captions[0].rater == rater.pseudonym
    assert browser.get("/p/ward/").status_code == 302
    assert script.get("/api/v1/projects/").status_code == 401


def test_someone_whose_project_is_gone_is_erased_by_the_command(admin, rater):
    name = rater.user.name
    delete(admin, admin.project, name="ward")
    assert CliRunner().invoke(member_group, ["erase", name], input="n").exit_code == 1
    assert User.objects.filter(name=name).exists()
    assert CliRunner().invoke(member_group, ["erase", name, "--yes"]).exit_code == 0
    assert not User.objects.filter(name=name).exists()


@pytest.mark.slow
@pytest.mark.browser
def test_a_sign_in_link_shows_just_after_an_invitation(admin, rater, page_of):
    page = page_of(admin)
    page.goto("/p/ward/people/")
    page.get_by_role("button", name="Make a link").click()
    assert "/join/" in page.locator(".secret input").input_value()
    page.goto(f"/p/ward/people/{rater.pk}/")
    page.get_by_role("button", name="Make a sign-in link").click()
    assert "/join/" not in page.locator(".secret input").input_value()


def test_a_page_never_shows_a_later_invitation_as_its_own(admin):
    client, form = client_of(admin), {"role": Role.RATER, "days": 1, "max_uses": 1}
    first, second = (client.post("/p/ward/people/", form).url for _ in range(2))
    assert "/join/" in client.get(second).text
    assert "/join/" not in client.get(first).text
