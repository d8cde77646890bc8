from annotation.models import exports, imports, raters, reviews, tags, translations
from annotation.models.assignments import Annotation, Assignment, Flag
from annotation.models.captions import Caption, Revision
from annotation.models.questions import Question, QuestionSet
from annotation.models.rules import RatingRules

__all__ = [
    "Annotation", "Assignment", "Caption", "Flag", "Question", "QuestionSet", "RatingRules",
    "Revision", "exports", "imports", "raters", "reviews", "tags", "translations",
]  # fmt: skip
