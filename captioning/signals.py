from typing import Any

from django.dispatch import receiver

from captioning.snapshots.freezing import discard_abandoned_snapshots
from projects.signals import sweeping


@receiver(sweeping)
def discard_abandoned(**kwargs: Any) -> None:
    discard_abandoned_snapshots()
