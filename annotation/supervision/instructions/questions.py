from collections.abc import Mapping

from django.db import IntegrityError, transaction
from django.utils.translation import gettext_noop

from annotation.models import Question
from annotation.questions import current_questions
from earmark.errors import InputError
from projects.audit import audit
from projects.models import Member, Role

MAX_QUESTIONS = 20
MAX_WORDING = 500

Texts = Mapping[str, str]


@transaction.atomic
def add_question(*, actor: Member, key: str, prompt: Texts, hint: Texts) -> Question:
    """Appends a question. Its key can never change: answers and export columns use it."""
    actor.require(Role.ADMIN)
    questions = list(actor.project.questions.all())
    if len(questions) >= MAX_QUESTIONS:
        raise InputError("A project can have at most %(limit)s questions.", limit=MAX_QUESTIONS)
    position = questions[-1].position + 1 if questions else 0
    question = Question(project=actor.project, key=key.lower(), position=position)
    try:
        _save(question, prompt, hint)
    except IntegrityError:
        raise InputError("There is already a question with the key “%(key)s”.", key=key) from None
    audit(actor, gettext_noop("Added a question"), question.key)
    return question


@transaction.atomic
def reword_question(*, actor: Member, question: Question, prompt: Texts, hint: Texts) -> None:
    actor.require(Role.ADMIN)
    _save(question, prompt, hint)
    audit(actor, gettext_noop("Changed a question"), question.key)


@transaction.atomic
def move_question(*, actor: Member, question: Question, position: int) -> None:
    actor.require(Role.ADMIN)
    questions = list(actor.project.questions.exclude(pk=question.pk))
    questions.insert(max(0, min(position, len(questions))), question)
    _renumber(questions)
    audit(actor, gettext_noop("Moved a question"), question.key)


@transaction.atomic
def remove_question(*, actor: Member, question: Question) -> None:
    """Deletes the question. Its answers stay with their captions."""
    actor.require(Role.ADMIN)
    current_questions(actor.project)  # Keeps its label for the answers, imported ones too.
    question.delete()
    _renumber(list(actor.project.questions.all()))
    audit(actor, gettext_noop("Removed a question"), question.key)


def _save(question: Question, prompt: Texts, hint: Texts) -> None:
    question.prompt, question.hint = clean_texts(prompt), clean_texts(hint)
    if not question.prompt:
        raise InputError("Write the question in at least one language.")
    question.save()


def _renumber(questions: list[Question]) -> None:
    for position, question in enumerate(questions):
        question.position = position
    Question.objects.bulk_update(questions, ["position"])


def clean_texts(texts: Texts) -> dict[str, str]:
    """Strips the texts, drops empty ones and turns a browser's CR LF into LF."""
    trimmed = {language: text.replace("\r\n", "\n").strip() for language, text in texts.items()}
    return {language: text for language, text in trimmed.items() if text}
