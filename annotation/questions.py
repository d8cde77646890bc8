"""The questions as they were worded when a rater answered them."""

from annotation.models import QuestionSet
from projects.languages import localized
from projects.models import Project
from projects.versions import digest_of


def current_questions(project: Project) -> QuestionSet:
    questions = list(project.questions.values("key", "prompt", "hint"))
    return project.question_sets.get_or_create(
        digest=digest_of(questions), defaults={"questions": questions}
    )[0]


def question_labels(project: Project) -> dict[str, str]:
    """By key, in the reader's language: today's questions, and then those no longer asked."""
    labels = {question.key: localized(question.prompt) for question in project.questions.all()}
    for earlier in project.question_sets.order_by("-pk"):
        labels |= {key: label for key, label in earlier.labels.items() if key not in labels}
    return labels
