"""Receivers of the signals that `projects` sends."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from annotation.crowds.participants import is_listener
from annotation.models import Example, Participant, Question, RatingRules
from annotation.models.assignments import finish_recounts, recount_project
from annotation.questions import PAPER_QUESTIONS
from annotation.rating.eligibility import require_consent
from projects.models import Clip, Member, Project, User
from projects.signals import cleaning_up, clip_requested, identity_erased


@receiver(post_save, sender=Project)
def prepare_project(instance: Project, created: bool, raw: bool, **kwargs: Any) -> None:
    """Gives a new project its rules and questions, and recounts the slots of an edited one."""
    if raw:  # A restored project brings its own.
        return
    if not created:
        recount_project(instance)  # Raters per clip may have changed.
        return
    RatingRules.objects.create(project=instance)
    Question.objects.bulk_create(
        Question(project=instance, key=key, position=position, prompt=prompt, hint=hint)
        for position, (key, (prompt, hint)) in enumerate(PAPER_QUESTIONS.items())
    )


@receiver(cleaning_up)
def recount_large_projects(**kwargs: Any) -> None:
    finish_recounts()


@receiver(identity_erased)
def forget_crowd_ids(user: User, **kwargs: Any) -> None:
    Participant.objects.filter(member__user=user).update(prolific_id="", study_id="", session_id="")


@receiver(clip_requested)
def is_assignment_or_example(member: Member, clip: Clip, **kwargs: Any) -> bool:
    require_consent(member)
    if member.assignments.filter(clip=clip).exists():
        return True
    return Example.objects.filter(clip=clip).exists() and not is_listener(member)
