# ruff: noqa
"""Only until its callers import from the new place."""

from ml.labels.names import Excerpt
