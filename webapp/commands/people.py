"""`earmark admin` and `earmark member`."""

import click
from django.db import transaction
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from projects.accounts.tokens import issue_api_token, issue_set_up_link, issue_sign_in_link
from projects.models import Role, User, audit
from projects.people.members import ERASED, create_user, enrol, erase_user
from webapp.commands.operating import operator_of, running_jobs
from webapp.site import full_address
from webapp.terminal import json_option, print_json, warn


@click.command()
@click.argument("name", required=False)
def admin(name: str | None) -> None:
    """Print a link that creates a site admin or, given a NAME, signs that site admin in."""
    if name is None:
        click.echo(full_address(issue_set_up_link()))
        return
    user = User.objects.named(name).filter(is_site_admin=True).first()
    if user is None:
        raise InputError("No site admin is named %(name)s.", name=name)
    click.echo(full_address(issue_sign_in_link(user)))


@click.group("member")
def member_group() -> None:
    """Add someone to a project, or erase who they are."""


@member_group.command()
@click.argument("slug")
@click.argument("name")
@click.option("--role", "roles", type=click.Choice(Role.values), multiple=True, required=True)
@json_option
def add(slug: str, name: str, roles: tuple[str, ...], as_json: bool) -> None:
    """Give NAME a role, and print a sign-in link and an API token for them."""
    actor = operator_of(slug)
    with running_jobs(), transaction.atomic():
        user = User.objects.named(name).first()
        if user:  # People choose their own names, so this may be a namesake.
            slugs = ", ".join(user.memberships.values_list("project__slug", flat=True)) or "none"
            warn(f"The role goes to the existing account {user.name}. Its projects: {slugs}.")
        user = user or create_user(name)
        member = enrol(actor.project, user, *map(Role, roles))
        audit(actor, gettext_noop("Added a member"), member)
        link, token = full_address(issue_sign_in_link(user)), issue_api_token(user, slug)
    if as_json:
        print_json({"link": link, "token": token})
    else:
        click.echo(f"Sign-in link (works once, for a week): {link}\nAPI token: {token}")


@member_group.command()
@click.argument("name")
@click.confirmation_option(prompt="Their name, password and tokens go for good. Erase them?")
def erase(name: str) -> None:
    """Forget who NAME is, also if their projects are gone. Their work stays under a pseudonym."""
    user = User.objects.named(name).first()
    if user is None:
        raise InputError("There is no one named %(name)s.", name=name)
    with transaction.atomic():
        erase_user(user)
        for member in user.memberships.all():
            audit(operator_of(member.project.slug), ERASED, member)
    click.echo(f"Erased {name}.")
