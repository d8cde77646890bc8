"""Rows that are too large to build or delete in one transaction. See `projects.hiding`."""

from datetime import timedelta
from typing import Any, ClassVar, Self, TypeVar

from django.db import models
from django.utils import timezone

from earmark.errors import InputError

ABANDONED_AFTER = timedelta(minutes=2)
IS_VISIBLE = models.Q(hidden_until=None)

Row = TypeVar("Row", bound="Hideable")


class VisibleManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(IS_VISIBLE)


class Hideable(models.Model):
    """While it is being built or deleted, `objects` and related managers leave it out."""

    # The relations whose rows are written and deleted in batches, and are reached only through it.
    parts: ClassVar[tuple[str, ...]] = ()

    # Ahead while it is being built. Once that time has passed, the row is only there to be removed.
    hidden_until = models.DateTimeField(null=True, editable=False)

    objects: ClassVar[VisibleManager[Self]] = VisibleManager()
    with_hidden: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        """Refuses to write all fields of a hidden row, which would bring a deleted one back."""
        if self.pk and not self._state.adding and options.get("update_fields") is None:
            self.require_visible([self.pk])
        super().save(**options)

    def hide(self) -> None:
        """Marks it as deleted."""
        self.hidden_until = timezone.now()
        type(self).with_hidden.filter(pk=self.pk).update(hidden_until=self.hidden_until)

    def renew(self) -> None:
        """Records that it is still being built. Call it first in each batch's transaction."""
        now, own = timezone.now(), type(self).with_hidden.filter(pk=self.pk)
        if not own.filter(hidden_until__gt=now).update(hidden_until=now + ABANDONED_AFTER):
            raise InputError("The work was interrupted for too long. Try again.")

    def publish(self) -> None:
        """Saves what has been built, and makes it visible. Call it in the last transaction."""
        self.renew()
        for field in self._meta.concrete_fields:
            target: Any = field.related_model
            key = getattr(self, field.attname)
            if key and target and issubclass(target, Hideable):
                target.require_visible([key])
        self.hidden_until = None
        super().save()

    def require_not_deleted(self) -> None:
        """Call it after reading its parts, some of which a deletion may have removed meanwhile."""
        is_kept = IS_VISIBLE | models.Q(hidden_until__gt=timezone.now())
        if not type(self).with_hidden.filter(is_kept, pk=self.pk).exists():
            raise InputError("Something that this needs has been deleted meanwhile.")

    @classmethod
    def require_visible(cls, keys: list[int]) -> None:
        if cls.with_hidden.filter(IS_VISIBLE, pk__in=keys).count() < len(keys):
            raise InputError("Something that this needs has been deleted meanwhile.")
