"""Reads captions and ratings from files in any common layout, in three steps.

1. `tables` turns bytes into rows.
2. `choosing` gives each column its role, by a known layout (`layouts`) or heading (`headings`).
3. What is left in doubt is raised as one `Question`.
"""

from earmark.files.choosing import (
    ColumnChoice,
    ColumnPreview,
    Doubt,
    Question,
    Record,
    Where,
    parse_mapping,
    parse_where,
    read_table,
)
from earmark.files.clip_names import NameIndex
from earmark.files.headings import (
    ANSWER,
    CANDIDATE_ROLES,
    CLIP_ROLES,
    DRAFT_ROLES,
    PAPER_QUESTIONS,
    ROLES,
)
from earmark.files.label_rows import ClipFacts, Label, LabelFile
from earmark.files.labels import read_labels
from earmark.files.opening import LABEL_SUFFIXES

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
