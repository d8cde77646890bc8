"""The rule that gives each clip exactly the asked number of raters, or of evaluators."""

from datetime import datetime, timedelta
from itertools import count
from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

LEASE = timedelta(minutes=30)


def lease_end() -> datetime:
    """Until when work that is handed out now stays reserved."""
    return timezone.now() + LEASE


class SlotHolder(models.Model):
    """Someone's work on a clip. It counts only while it holds one of the clip's numbered slots."""

    clip_field: ClassVar[str]  # The foreign key to the row that counts `open_slots`.

    slot = models.PositiveSmallIntegerField(null=True)

    class Meta:
        abstract = True

    def take_slot(self, *, even_if_full: bool = False) -> bool:
        """Sets `slot` if one is free, and returns whether it did. Save in the same transaction.

        The update locks the clip's row, so no one else can choose the same number. With
        `even_if_full`, the caller must hold that lock already.
        """
        field: Any = self._meta.get_field(self.clip_field)
        clip_id = field.value_from_object(self)
        clip = field.related_model.objects.filter(pk=clip_id, open_slots__gt=0)
        if not (clip.update(open_slots=models.F("open_slots") - 1) or even_if_full):
            return False
        holders = type(self)._default_manager.filter(**{self.clip_field: clip_id})
        taken = set(holders.values_list("slot", flat=True))
        self.slot = next(slot for slot in count() if slot not in taken)
        return True
