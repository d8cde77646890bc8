from datetime import timedelta

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from earmark.errors import InputError
from projects.models import Token, User
from projects.models.secrets import hash_secret, new_secret
from projects.queries import compiled_once

LINK_LIFE = timedelta(days=7)


def issue_api_token(user: User, label: str = "") -> str:
    return _issue(Token.Purpose.API, user=user, label=label)


def issue_sign_in_link(user: User) -> str:
    """A path that signs `user` in once. It replaces any earlier link."""
    user.tokens.filter(purpose=Token.Purpose.SIGN_IN).delete()
    secret = _issue(Token.Purpose.SIGN_IN, user=user, expires_at=timezone.now() + LINK_LIFE)
    return reverse("accounts:link", args=[secret])


def end_sessions(user: User) -> None:
    """Signs `user` out of every browser. Their API tokens keep working."""
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    own = [each.pk for each in sessions if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=own).delete()


def issue_set_up_link() -> str:
    """A path at which one site admin can be created."""
    secret = _issue(Token.Purpose.SET_UP, expires_at=timezone.now() + LINK_LIFE)
    return reverse("accounts:set-up", args=[secret])


def find_token(purpose: Token.Purpose, secret: str) -> Token | None:
    token = next(iter(_tokens_with(hash_secret(secret))), None)
    if token is None or token.purpose != purpose:
        return None
    has_expired = token.expires_at is not None and token.expires_at <= timezone.now()
    return None if has_expired or (token.user and not token.user.is_active) else token


@compiled_once
def _tokens_with(secret_hash: str) -> QuerySet[Token]:
    return Token.objects.select_related("user").filter(secret_hash=secret_hash)


def consume_token(token: Token) -> None:
    """Deletes a one-time token. Of two requests that race with one link, the second is refused."""
    deleted, _ = Token.objects.filter(pk=token.pk).delete()
    if not deleted:
        raise InputError("This link has just been used.")


def _issue(purpose: Token.Purpose, **fields: object) -> str:
    secret = new_secret()
    Token.objects.create(purpose=purpose, secret_hash=hash_secret(secret), **fields)
    return secret
