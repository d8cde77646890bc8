from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from projects.models import Invitation, Member, Role, User, audit
from projects.models.secrets import hash_secret, new_secret
from projects.people.members import enrol

MAX_DAYS, MAX_USES = 365, 10_000


def invite(*, actor: Member, role: str, days: int, max_uses: int) -> str:
    """Creates an invitation and returns its path, which cannot be shown again."""
    actor.require(Role.ADMIN)
    secret = new_secret()
    actor.project.invitations.create(
        role=role,
        secret_hash=hash_secret(secret),
        max_uses=max_uses,
        expires_at=timezone.now() + timedelta(days=days),
    )
    audit(actor, gettext_noop("Made an invitation link"), role)
    return reverse("join", args=[secret])


def withdraw(*, actor: Member, invitation: Invitation) -> None:
    actor.require(Role.ADMIN)
    invitation.delete()
    audit(actor, gettext_noop("Withdrew an invitation link"), invitation.role)


def find_invitation(secret: str) -> Invitation | None:
    invitation = Invitation.objects.filter(secret_hash=hash_secret(secret)).first()
    return invitation if invitation and invitation.is_open else None


@transaction.atomic
def accept(*, invitation: Invitation, user: User) -> Member:
    role = Role(invitation.role)
    member = invitation.project.members.filter(user=user).first()
    if member and not member.is_active:
        raise InputError("You were deactivated in this project. Ask its admin to let you back in.")
    if member and role in member.roles:
        return member
    unspent = Invitation.objects.filter(pk=invitation.pk, uses__lt=F("max_uses"))
    if not unspent.update(uses=F("uses") + 1):
        raise InputError("This link has just been used.")
    return enrol(invitation.project, user, role)
