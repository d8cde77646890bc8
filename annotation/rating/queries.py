"""The reads behind every next clip and every submit.

They are written in SQL because the ORM took ten times as long to build them as the database
takes to answer, and part of that time is spent holding SQLite's one write lock.
"""

from typing import Any

from django.db import connection
from django.utils import timezone

from annotation.models import Assignment
from projects.models import Clip, Member, Project


def open_clip_after(member: Member, clip_id: int) -> Clip | None:
    """The first clip with a free slot that the member has not had, or has only let run out."""
    sql = """
        SELECT * FROM projects_clip clip
        WHERE project_id = %s AND open_slots > 0 AND id > %s AND NOT EXISTS (
            SELECT 1 FROM annotation_assignment
            WHERE clip_id = clip.id AND member_id = %s AND state <> 'expired'
        )
        ORDER BY id LIMIT 1
    """
    return next(iter(Clip.objects.raw(sql, [member.project_id, clip_id, member.pk])), None)


def held_by(member: Member) -> dict[str, Assignment]:
    """By state."""
    sql = "SELECT * FROM annotation_assignment WHERE member_id = %s AND state IN ('ahead', 'open')"
    return {held.state: held for held in Assignment.objects.raw(sql, [member.pk])}


def stored_assignment(member: Member, clip_id: int) -> tuple[str, int | None] | None:
    """Its state and slot."""
    sql = "SELECT state, slot FROM annotation_assignment WHERE clip_id = %s AND member_id = %s"
    return next(iter(_rows(sql, clip_id, member.pk)), None)


def is_any_overdue() -> bool:
    sql = """
        SELECT 1 FROM annotation_assignment
        WHERE state IN ('ahead', 'open') AND expires_at < %s LIMIT 1
    """
    return bool(_rows(sql, connection.ops.adapt_datetimefield_value(timezone.now())))


def question_keys(project: Project) -> list[str]:
    sql = 'SELECT "key" FROM annotation_question WHERE project_id = %s ORDER BY position, id'
    return [key for (key,) in _rows(sql, project.pk)]


def latest_words(member: Member, *, count: int, except_clip: int) -> list[str]:
    sql = """
        SELECT words FROM annotation_caption
        WHERE member_id = %s AND clip_id <> %s ORDER BY id DESC LIMIT %s
    """
    return [words for (words,) in _rows(sql, member.pk, except_clip, count)]


def _rows(sql: str, *parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()
