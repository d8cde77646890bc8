"""Gives each new project the paper's questions."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from annotation.models import Question, RatingRules
from annotation.slots import recount_slots
from projects.models import Project

PAPER_QUESTIONS = {
    "sounds": (
        {"en": "Which sounds do you hear?", "zh": "你听见了什么声音？"},
        {"en": "Name each one, with commas between them.", "zh": "逐个写出，用逗号隔开。"},
    ),
    "sources": (
        {"en": "Who or what makes them?", "zh": "这些声音是什么物体或人发出的？"},
        {"en": "People, animals, machines or things.", "zh": "人、动物、机器或其他物体。"},
    ),
    "qualities": (
        {"en": "What are they like?", "zh": "你会怎么描述这些声音？"},
        {"en": "Loud or soft, near or far, steady or sudden.", "zh": "大小、远近、持续还是突然。"},
    ),
    "location": (
        {"en": "Where does this happen?", "zh": "这是在什么场景发出的声音？"},
        {"en": "Your best guess from the sound.", "zh": "根据声音作出判断即可。"},
    ),
}


@receiver(post_save, sender=Project)
def prepare_project(instance: Project, created: bool, raw: bool, **kwargs: Any) -> None:
    if raw:  # A restored project brings its own.
        return
    if not created:
        recount_slots(instance, instance.clips.all())  # Raters per clip may have changed.
        return
    RatingRules.objects.create(project=instance)
    Question.objects.bulk_create(
        Question(project=instance, key=key, position=position, prompt=prompt, hint=hint)
        for position, (key, (prompt, hint)) in enumerate(PAPER_QUESTIONS.items())
    )
