"""Rate limits. They are kept in the database, so that they hold across processes and restarts."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from projects.models import Attempt
from projects.models.secrets import hash_secret

WINDOW = timedelta(minutes=15)


class TooManyAttemptsError(Exception):
    """Becomes a 429 page."""


@dataclass(frozen=True)
class RateLimit:
    name: str
    allowed: int

    def check(self, who: str) -> None:
        recent = Attempt.objects.filter(key=self._key(who), made_at__gt=timezone.now() - WINDOW)
        if recent.count() >= self.allowed:
            raise TooManyAttemptsError

    def record(self, who: str) -> None:
        Attempt.objects.filter(made_at__lt=timezone.now() - WINDOW).delete()
        Attempt.objects.create(key=self._key(who))

    def _key(self, who: str) -> str:
        return hash_secret(f"{self.name}:{who}")


WRONG_PASSWORDS = RateLimit("password", allowed=10)  # By name.
# By address, which a whole room of raters may share.
WRONG_SECRETS = RateLimit("secret", allowed=50)
NEW_ACCOUNTS = RateLimit("account", allowed=200)


def client_address(request: HttpRequest) -> str:
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_PROXY else ""
    # Only the last entry is the proxy's own; the client may have made up the others.
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")
