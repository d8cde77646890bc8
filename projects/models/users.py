import re
from typing import TYPE_CHECKING, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from projects.models.projects import Member

NAME_TAKEN = _("Someone already uses this name.")


class UserManager(BaseUserManager["User"]):
    def named(self, name: str) -> models.QuerySet["User"]:
        """Users of this name in any letter case. On SQLite, `iexact` folds only ASCII."""
        return self.filter(name__iregex=rf"\A{re.escape(name.strip())}\Z")

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.named(username or "").get()


class User(AbstractBaseUser):
    """A person. A password is optional, since a link signs people in too."""

    name = models.CharField(_("name"), max_length=150, unique=True)
    is_active = models.BooleanField(default=True)
    is_site_admin = models.BooleanField(default=False)
    is_erased = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "name"

    class Meta:
        verbose_name = _("person")
        verbose_name_plural = _("people")
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="one_user_per_name",
                violation_error_message=NAME_TAKEN,
            )
        ]

    @property
    def memberships(self) -> "models.QuerySet[Member]":
        """Without those in deleted projects, which may not have been removed yet."""
        return self.members.filter(project__hidden_until=None)

    def clean(self) -> None:
        super().clean()
        if User.objects.named(self.name).exclude(pk=self.pk).exists():
            raise ValidationError({"name": NAME_TAKEN})
