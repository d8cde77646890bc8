"""Tokens, invitations and rate-limit attempts. Only the hash of a secret is stored."""

import hashlib
import secrets

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from projects.models.projects import Project, Role
from projects.models.users import User


def new_secret() -> str:
    return secrets.token_hex(24)


def hash_secret(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash would buy nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    class Purpose(models.TextChoices):
        API = "api"
        SIGN_IN = "sign-in"
        SET_UP = "set-up"

    purpose = models.CharField(max_length=16, choices=Purpose)
    secret_hash = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="tokens")
    label = models.CharField(_("label"), max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)


class Invitation(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(_("role"), max_length=16, choices=Role)
    secret_hash = models.CharField(max_length=64, unique=True)
    max_uses = models.PositiveIntegerField()
    uses = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    @property
    def is_open(self) -> bool:
        return self.uses < self.max_uses and timezone.now() < self.expires_at


class Attempt(models.Model):
    """One try at something that is rate-limited."""

    key = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(auto_now_add=True, db_index=True)
