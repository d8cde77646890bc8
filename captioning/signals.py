from typing import Any

from django.dispatch import receiver

from captioning.captioners.clips import delete_cached_answers
from projects.models import Project
from projects.signals import removing_project


@receiver(removing_project)
def forget_answers(project: Project, **kwargs: Any) -> None:
    delete_cached_answers(project)
