"""Label files in and out. Nothing in this package needs Django."""

from annotation.formats.contents import ClipFacts, Label, LabelFile
from annotation.formats.labels import read_labels
from annotation.formats.names import NameIndex
from annotation.formats.tables import Record, read_table

__all__ = ["ClipFacts", "Label", "LabelFile", "NameIndex", "Record", "read_labels", "read_table"]
