from evaluation.models.audits import Audit
from evaluation.models.practice import PracticeAnswer, PracticeSheet
from evaluation.models.reports import Report
from evaluation.models.scores import Entry, Leaderboard, Note, Score, UploadedScores
from evaluation.models.studies import (
    Item,
    MetricPoints,
    Rating,
    Sheet,
    Study,
    StudyClip,
    StudyEvent,
    StudyLink,
    StudySystem,
)

__all__ = [
    "Audit", "Entry", "Item", "Leaderboard", "MetricPoints", "Note", "PracticeAnswer",
    "PracticeSheet", "Rating", "Report", "Score", "Sheet", "Study", "StudyClip", "StudyEvent",
    "StudyLink", "StudySystem", "UploadedScores",
]  # fmt: skip
