from typing import Any

from django.dispatch import receiver

from annotation.rating.crowd import forget_participant
from projects.models import User
from projects.signals import identity_erased


@receiver(identity_erased)
def forget_crowd_ids(user: User, **kwargs: Any) -> None:
    forget_participant(user)
