from annotation.models.assignments import Annotation, Assignment, Draft, Flag
from annotation.models.captions import Caption, Revision
from annotation.models.crowds import CrowdLink, Participant
from annotation.models.exports import Export
from annotation.models.imports import Import, ImportedClip, Upload
from annotation.models.raters import HeadphoneCheck, Rater
from annotation.models.reviews import Assessment, RaterWord, Review
from annotation.models.rules import Example, Question, QuestionSet, RatingRules
from annotation.models.tags import TagMerge, TagSuggestion
from annotation.models.translations import TranslatedSentence, Translation

__all__ = [
    "Annotation", "Assessment", "Assignment", "Caption", "CrowdLink", "Draft", "Example", "Export",
    "Flag", "HeadphoneCheck", "Import", "ImportedClip", "Participant", "Question", "QuestionSet",
    "Rater", "RaterWord", "RatingRules", "Review", "Revision", "TagMerge", "TagSuggestion",
    "TranslatedSentence", "Translation", "Upload",
]  # fmt: skip
