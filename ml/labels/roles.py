# ruff: noqa
"""Only until its callers import from the new place."""

from ml.labels.headings import ANSWER, CLIP_ROLES, DRAFT_ROLES, PAPER_QUESTIONS
