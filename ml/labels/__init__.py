"""Reads captions and ratings from files in any common layout."""

from ml.labels.contents import ClipFacts, Label, LabelFile
from ml.labels.names import NameIndex
from ml.labels.questions import ColumnPreview, Doubt, Question, Where, parse_where
from ml.labels.reading import read_labels
from ml.labels.tables import Record, read_table

__all__ = [
    "ClipFacts",
    "ColumnPreview",
    "Doubt",
    "Label",
    "LabelFile",
    "NameIndex",
    "Question",
    "Record",
    "Where",
    "parse_where",
    "read_labels",
    "read_table",
]
