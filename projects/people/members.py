from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from projects.accounts.tokens import end_sessions, issue_sign_in_link
from projects.models import Member, Project, Role, User, audit
from projects.models.secrets import new_secret
from projects.signals import identity_erased
from projects.sqlite import try_compacting

ERASED = gettext_noop("Erased a person's identity")


def create_user(name: str, password: str = "", *, is_site_admin: bool = False) -> User:
    user = User(name=name.strip(), is_site_admin=is_site_admin)
    user.set_password(password or None)
    user.full_clean()
    user.save()
    return user


@transaction.atomic
def enrol(project: Project, user: User, *roles: Role) -> Member:
    """Adds `roles` to whatever the user holds. The caller has checked their right to them."""
    # Pseudonyms are numbered, so people join one at a time.
    project.lock()
    pseudonym = f"member-{project.members.count() + 1:03}"
    member, _ = project.members.get_or_create(user=user, defaults={"pseudonym": pseudonym})
    for role in roles:
        setattr(member, f"is_{role}", True)
    member.save()
    return member


@transaction.atomic
def change_member(*, actor: Member, member: Member, roles: Collection[str], active: bool) -> None:
    actor.require(Role.ADMIN)
    if active and member.user.is_erased:
        raise InputError("An erased person cannot be brought back.")
    for role in Role:
        setattr(member, f"is_{role}", role in roles)
    member.is_active = active
    member.save()
    if not actor.project.members.filter(is_admin=True, is_active=True).exists():
        raise InputError("A project needs at least one active admin.")
    audit(actor, gettext_noop("Changed a member's roles"), member)


def new_sign_in_link(*, actor: Member, member: Member, sign_out: bool = False) -> str:
    _require_authority(actor, member.user)
    if sign_out:
        end_sessions(member.user)
        audit(actor, gettext_noop("Signed someone out"), member)
    audit(actor, gettext_noop("Made a sign-in link"), member)
    return issue_sign_in_link(member.user)


@transaction.atomic
def erase_identity(*, actor: Member, member: Member) -> None:
    """Forgets who someone is. Their work stays, under their pseudonym."""
    _require_authority(actor, member.user)
    if member == actor:
        raise InputError("Ask another admin to erase you, so that the project keeps one.")
    erase_user(member.user)
    audit(actor, ERASED, member)


def erase_user(user: User) -> None:
    """Removes the user's name, password and tokens. The caller checks the permission."""
    user.name = f"erased-{new_secret()[:12]}"
    user.is_active = user.is_site_admin = False
    user.is_erased = True
    user.last_login = None
    user.set_unusable_password()
    user.save()
    user.tokens.all().delete()
    user.memberships.update(is_active=False)
    identity_erased.send(User, user=user)
    transaction.on_commit(try_compacting)


def _require_authority(actor: Member, user: User) -> None:
    """Refuses unless the actor administers all of the user's projects: an account spans them."""
    actor.require(Role.ADMIN)
    if actor.stored is None or actor.user.is_site_admin:
        return
    administered = actor.user.memberships.filter(is_admin=True, is_active=True).values("project")
    if user.is_site_admin or user.memberships.exclude(project__in=administered).exists():
        raise InputError("This person also works outside your projects. Ask the site's admin.")
