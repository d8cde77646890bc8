import click

from earmark.errors import InputError
from projects.accounts.tokens import issue_set_up_link, issue_sign_in_link
from projects.models import User
from webapp.site import full_address


@click.command()
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Print a link that creates a site admin or, given a NAME, signs that site admin in."""
    if name is None:
        click.echo(full_address(issue_set_up_link()))
        return
    user = User.objects.named(name).filter(is_site_admin=True).first()
    if user is None:
        raise InputError("No site admin is named %(name)s.", name=name)
    click.echo(full_address(issue_sign_in_link(user)))
