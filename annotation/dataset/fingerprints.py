"""Tells whether a project's data has changed, far faster than describing it again."""

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.sources import snapshots_of
from projects.models import Project


def fingerprint(project: Project) -> int:
    """Hashes the columns themselves, so no writer has to remember to announce a change."""
    undecoded = [Cast(column, TextField()) for column in ("answers", "given_tokens")]
    tables = [
        project.captions.values_list("clip", "state", "language", "origin", "text", *undecoded),
        project.clips.values_list("id", "state", "split", "scene__name", "duration"),
        project.tag_merges.values_list("language", "question", "tag", "into"),
        snapshots_of(project).values_list("number", "digest"),
    ]
    return hash(tuple(hash(row) for rows in tables for row in rows.order_by("id").iterator(5000)))
