"""Reads captions and ratings from files in any common layout, in three steps.

1. `tables` turns bytes into rows.
2. `choosing` gives each column its role, by a known layout (`layouts`) or heading (`headings`).
3. What is left in doubt is raised as one `Question`.
"""

from ml.labels.choosing import ColumnChoice, Record, parse_mapping, read_table
from ml.labels.headings import (
    ANSWER,
    CANDIDATE_ROLES,
    CLIP_ROLES,
    DRAFT_ROLES,
    PAPER_QUESTIONS,
    ROLES,
)
from ml.labels.names import NameIndex
from ml.labels.questions import ColumnPreview, Doubt, Question, Where, parse_where
from ml.labels.reading import read_labels
from ml.labels.rows import ClipFacts, Label, LabelFile
from ml.labels.tables import LABEL_SUFFIXES

__all__ = [
    "ANSWER",
    "CANDIDATE_ROLES",
    "CLIP_ROLES",
    "DRAFT_ROLES",
    "LABEL_SUFFIXES",
    "PAPER_QUESTIONS",
    "ROLES",
    "ClipFacts",
    "ColumnChoice",
    "ColumnPreview",
    "Doubt",
    "Label",
    "LabelFile",
    "NameIndex",
    "Question",
    "Record",
    "Where",
    "parse_mapping",
    "parse_where",
    "read_labels",
    "read_table",
]
