from typing import Any

from django.dispatch import receiver

from annotation.models import Annotation
from annotation.rating.signals import annotation_stored
from annotation.supervision.assessing import assess_submission


@receiver(annotation_stored)
def assess_stored(annotation: Annotation, **kwargs: Any) -> None:
    assess_submission(annotation.caption)
