"""The queries behind every next clip and every submit.

They are written in SQL because the ORM took ten times as long to build them as the database
takes to answer, and part of that time is spent holding SQLite's one write lock.
"""

from typing import Any

from django.db import connection
from django.utils import timezone

from annotation.models import Assignment, RatingRules
from annotation.models.raters import Rater
from projects.models import Clip, Member, Project
from projects.rows import MAX_ID, row_where, rows_where


def open_clip_after(member: Member, clip_id: int) -> Clip | None:
    """The first clip with a free slot that the member has not had, or has only let run out."""
    condition = """
        project_id = %s AND open_slots > 0 AND id > %s AND NOT EXISTS (
            SELECT 1 FROM annotation_assignment
            WHERE clip_id = projects_clip.id AND member_id = %s AND state <> 'expired'
        )
        ORDER BY id LIMIT 1
    """
    return row_where(Clip, condition, member.project_id, clip_id, member.pk)


def held_by(member: Member) -> dict[str, Assignment]:
    """By state."""
    held = rows_where(Assignment, "member_id = %s AND state IN ('ahead', 'open')", member.pk)
    return {assignment.state: assignment for assignment in held}


def own_assignment(member: Member, number: int) -> Assignment | None:
    return row_where(Assignment, "id = %s AND member_id = %s", min(number, MAX_ID), member.pk)


def locked_clip(clip_id: int) -> Clip | None:
    lock = " FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
    return row_where(Clip, f"id = %s{lock}", clip_id)


def load_rules(project: Project) -> None:
    if rules := row_where(RatingRules, "project_id = %s", project.pk):
        project.rules = rules


def locked_rater(member: Member) -> Rater:
    lock = " FOR UPDATE" if connection.features.has_select_for_update else ""
    found = row_where(Rater, f"member_id = %s{lock}", member.pk)
    return found or Rater.objects.select_for_update().get_or_create(member=member)[0]


def move_cursor(rater: Rater, clip_id: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            'UPDATE annotation_rater SET "cursor" = %s WHERE id = %s', [clip_id, rater.pk]
        )


def renew(assignment: Assignment, *, if_still: str) -> bool:
    """Saves its state and times, unless another request has changed its state."""
    sql = """
        UPDATE annotation_assignment SET state = %s, opened_at = %s, expires_at = %s
        WHERE id = %s AND state = %s
    """
    times = map(
        connection.ops.adapt_datetimefield_value, (assignment.opened_at, assignment.expires_at)
    )
    with connection.cursor() as cursor:
        cursor.execute(sql, [str(assignment.state), *times, assignment.pk, if_still])
        return cursor.rowcount > 0


def save_state_and_slot(assignment: Assignment) -> None:
    sql = "UPDATE annotation_assignment SET state = %s, slot = %s WHERE id = %s"
    with connection.cursor() as cursor:
        cursor.execute(sql, [str(assignment.state), assignment.slot, assignment.pk])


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


def latest_words(member: Member, *, count: int, except_clip: int) -> list[str]:
    sql = """
        SELECT words FROM annotation_caption
        WHERE member_id = %s AND clip_id <> %s ORDER BY id DESC LIMIT %s
    """
    return [words for (words,) in _rows(sql, member.pk, except_clip, count)]


def clips_done(member: Member) -> int:
    sql = """
        SELECT COUNT(*) FROM annotation_assignment
        WHERE member_id = %s AND state = 'submitted' AND NOT is_practice
    """
    return _rows(sql, member.pk)[0][0]


def clips_left(member: Member, *, at_most: int) -> int:
    """Those with a free slot that the member has not had, and those that they hold now."""
    own = """
        SELECT COUNT(*) FILTER (WHERE own.state <> 'expired' AND clip.open_slots > 0),
            COUNT(*) FILTER (WHERE own.state IN ('ahead', 'open') AND clip.state = 'active')
        FROM annotation_assignment own JOIN projects_clip clip ON clip.id = own.clip_id
        WHERE own.member_id = %s
    """
    [(had, held)] = _rows(own, member.pk)
    with_free_slot = """
        SELECT COUNT(*) FROM (
            SELECT 1 FROM projects_clip WHERE project_id = %s AND open_slots > 0 LIMIT %s
        ) AS offered
    """
    [(offered,)] = _rows(with_free_slot, member.project_id, had + at_most)
    return min(offered - had + held, at_most)


def latest_seconds(member: Member, *, count: int) -> list[float]:
    sql = """
        SELECT seconds FROM annotation_annotation WHERE caption_id IN (
            SELECT id FROM annotation_caption WHERE member_id = %s ORDER BY id DESC LIMIT %s
        )
    """
    return [seconds for (seconds,) in _rows(sql, member.pk, count)]


def sent_back(member: Member) -> list[int]:
    """The assignments, oldest caption first."""
    sql = """
        SELECT assignment_id FROM annotation_caption caption
        JOIN annotation_annotation ON caption_id = caption.id
        JOIN projects_clip clip ON clip.id = caption.clip_id
        WHERE member_id = %s AND caption.state = 'returned' AND clip.state <> 'private'
        ORDER BY caption.id
    """
    return [number for (number,) in _rows(sql, member.pk)]


def _rows(sql: str, *parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()
