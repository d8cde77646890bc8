# ruff: noqa
"""Only until its callers import from the new place."""

from ml.labels.reading import Source, as_file, is_path, is_table, read_source, texts_of
