"""A project's questions: the paper's as defaults, changing them, and their earlier wordings."""

from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from annotation.models import Question, QuestionSet
from earmark.errors import InputError
from projects.languages import localized
from projects.models import Member, Project, Role, audit
from projects.queries import compiled_once
from projects.versions import digest_of

MAX_QUESTIONS = 20
MAX_WORDING = 500

Texts = Mapping[str, str]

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


def current_questions(project: Project) -> QuestionSet:
    return _question_set(project, _wordings(project.pk))


def questions_to_ask(project: Project) -> QuestionSet:
    """The current questions, or none while they are switched off."""
    return current_questions(project) if project.rules.ask_questions else _question_set(project, [])


def question_labels(project: Project) -> dict[str, str]:
    """By key, in the reader's language: today's questions, and then those no longer asked."""
    labels = {question.key: localized(question.prompt) for question in project.questions.all()}
    for earlier in project.question_sets.order_by("-pk"):
        labels |= {key: label for key, label in earlier.labels.items() if key not in labels}
    return labels


def _question_set(project: Project, questions: list[Any]) -> QuestionSet:
    digest = digest_of(questions)
    if stored := _question_sets(project.pk, digest):
        return stored[0]
    return project.question_sets.get_or_create(digest=digest, defaults={"questions": questions})[0]


@compiled_once
def _wordings(project_id: int) -> QuerySet[Question, Any]:
    return Question.objects.filter(project=project_id).values("key", "prompt", "hint")


@compiled_once
def _question_sets(project_id: int, digest: str) -> QuerySet[QuestionSet]:
    return QuestionSet.objects.filter(project=project_id, digest=digest)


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
