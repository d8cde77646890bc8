import click
from django.db import connection
from django.urls import reverse

from projects.accounts.tokens import issue_set_up_link
from projects.models import User
from webapp.site import full_address


def print_start_message() -> None:
    """Prints the site's address and, until there is an admin, the link that creates one."""
    click.echo(f"Earmark is at {full_address(reverse('home'))}")
    if not User.objects.filter(is_site_admin=True).exists():
        click.echo(f"Create the admin with this one-time link: {full_address(issue_set_up_link())}")
    connection.close()  # Server processes that are forked from this one must not share it.
