from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from captioning.captioners.clips import delete_cached_answers
from captioning.snapshots.freezing import discard_abandoned_snapshots
from projects.models import Project
from projects.signals import sweeping


@receiver(sweeping)
def discard_abandoned(**kwargs: Any) -> None:
    discard_abandoned_snapshots()


@receiver(pre_delete, sender=Project)
def forget_answers(instance: Project, **kwargs: Any) -> None:
    delete_cached_answers(instance)
