"""Slots and their leases, which give each clip exactly the asked number of raters or evaluators.

Whoever changes the work on a clip first locks the clip's row. SQLite has no such locks and needs
none, since it runs one write transaction at a time.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from itertools import count
from typing import Any, ClassVar, Self, TypeVar

from django.db import connection, models, transaction
from django.utils import timezone

from projects.models.clips import Clip
from projects.queries import compiled_once

LEASE = timedelta(minutes=30)

Holder = TypeVar("Holder", bound="SlotHolder")


def lease_end() -> datetime:
    """Until when work that is handed out now stays reserved."""
    return timezone.now() + LEASE


def lock_clip(clip_id: int, model: type[models.Model] = Clip) -> None:
    """Locks the clip's row until the transaction ends. Read the work on it only after this."""
    if connection.features.has_select_for_update:
        _locking_query(model)(clip_id)


@cache
def _locking_query(model: type[models.Model]) -> Callable[[int], list[int]]:
    locked = model._default_manager.select_for_update(no_key=True).values_list("pk", flat=True)
    return compiled_once(lambda pk: locked.filter(pk=pk))


class SlotHolderQuerySet(models.QuerySet[Holder]):
    def held(self) -> Self:
        return self.filter(state__in=self.model.HELD)

    def overdue(self, now: datetime | None = None) -> Self:
        return self.held().filter(expires_at__lt=now or timezone.now())

    def not_expired(self) -> Self:
        return self.exclude(state=self.model.State.EXPIRED)

    def end_leases(self) -> None:
        """Makes those that are held overdue, so that others can be given their slots."""
        self.held().update(expires_at=timezone.now())

    def release(self, state: str) -> bool:
        """Gives those not yet submitted `state`, frees their slots, and says if there were any."""
        unfinished = self.exclude(state=self.model.State.SUBMITTED)
        found = list(unfinished.order_by(f"{self.model.clip_field}_id"))
        for holder in found:
            with transaction.atomic():
                holder.lock_clip()
                if unfinished.filter(pk=holder.pk).update(state=state):
                    holder.release_slot()
        return bool(found)


class SlotHolder(models.Model):
    """Someone's work on a clip. It counts only while it holds one of the clip's numbered slots."""

    State: ClassVar[Any]  # The choices of its `state`, among them SUBMITTED, SKIPPED and EXPIRED.
    HELD: ClassVar[tuple[str, ...]]  # The states in which it is leased.
    clip_field: ClassVar[str]  # The foreign key to the row that counts `open_slots`.
    clip_path: ClassVar[str]  # The lookup that leads to its `Clip`.

    slot = models.PositiveSmallIntegerField(null=True)
    expires_at = models.DateTimeField()

    class Meta:
        abstract = True

    @property
    def needs_slot(self) -> bool:
        """False for work that never counts: practice, and hidden checks."""
        raise NotImplementedError

    def lock_clip(self) -> None:
        lock_clip(self._clip_id, self._clip_model)

    def take_slot(self, *, even_if_full: bool = False) -> bool:
        """Sets `slot` if it lacks one and one is free, and returns whether it now has one.

        Save in the same transaction. The update locks the clip's row, so no one else can choose
        the same number. With `even_if_full`, the caller must hold that lock already.
        """
        if self.slot is None and self.needs_slot and (self._count_taken_slot() or even_if_full):
            taken = set(_slots_query(self._meta.model)(self._clip_id))
            self.slot = next(slot for slot in count() if slot not in taken)
        return self.slot is not None

    @transaction.atomic(savepoint=False)
    def retake_slot(self, *, even_if_full: bool = False) -> bool:
        """Like `take_slot`, for stored work, which it locks, reloads and saves."""
        self.lock_clip()
        self.refresh_from_db(fields=["slot"])
        if has_slot := self.take_slot(even_if_full=even_if_full):
            self.save(update_fields=["slot"])
        return has_slot

    @transaction.atomic(savepoint=False)
    def release_slot(self) -> None:
        """Offers its slot, if it has one, to someone else."""
        self.lock_clip()
        self.slot = None
        if type(self)._default_manager.filter(pk=self.pk, slot__isnull=False).update(slot=None):
            self._count_freed_slot()

    def _count_taken_slot(self) -> bool:
        """Returns False if the clip has no open slot. The ORM took 1 ms to build this update."""
        with connection.cursor() as cursor:
            cursor.execute(
                f"UPDATE {self._clip_model._meta.db_table} SET open_slots = open_slots - 1 "
                "WHERE id = %s AND open_slots > 0",
                [self._clip_id],
            )
            return cursor.rowcount == 1

    def _count_freed_slot(self) -> None:
        self._clip_row().update(open_slots=models.F("open_slots") + 1)

    @property
    def _clip_id(self) -> int:
        return getattr(self, f"{self.clip_field}_id")

    @property
    def _clip_model(self) -> Any:
        return self._meta.get_field(self.clip_field).related_model

    def _clip_row(self) -> models.QuerySet[Any]:
        return self._clip_model.objects.filter(pk=self._clip_id)


@cache
def _slots_query(model: type[SlotHolder]) -> Callable[[int], list[int | None]]:
    """A function from a clip's id to the slots of the model's rows on that clip."""
    slots = model._default_manager.values_list("slot", flat=True)
    return compiled_once(lambda clip_id: slots.filter(**{model.clip_field: clip_id}))
