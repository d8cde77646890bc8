"""Makes a project of generated clips and annotations, by copying rows inside the database."""

from pathlib import Path

from django.db import connection, transaction

from annotation.models import Draft, Rater
from annotation.models.assignments import recount_slots
from annotation.rating.assigning import next_assignment
from annotation.rating.submitting import submit_annotation
from annotation.supervision.clip_changes import BulkChange, change_clips
from captioning.drafts.actions import store_drafts
from projects.accounts.tokens import issue_api_token
from projects.models import Member, Role
from tests.factories import client_of, make_clip, make_member, make_project

ANSWERS = {"sounds": "a tone", "sources": "a machine", "qualities": "steady", "location": "a ward"}


@transaction.atomic
def make(slug, clips, rated=0, raters=1, media=None, drafts=False):
    """A project whose first `rated` clips have three captions each. Returns the raters' keys.

    With `drafts`, every clip has one, and the last 2,000 are put first.
    """
    project = make_project(slug, is_generated=True)
    project.rules.require_listening = False
    project.rules.save()
    first = make_clip(project, seconds=10, media=Path(media) if media else True)
    numbers = (
        "(WITH RECURSIVE counter(n) AS "
        f"(SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < {clips - 1}) "
        "SELECT n FROM counter)"
    )
    copy(first, numbers, name="'copy-' || source.n || '.wav'")
    members = [make_member(project, Role.RATER) for _ in range(max(raters, 3))]
    for member in members[:3] if rated else []:
        rate_first_clips(member, rated)
    recount_slots(project, project.clips.all())
    if drafts:
        draft_and_put_first(project, first)
    return [
        {
            "token": issue_api_token(member.user),
            "session": client_of(member).cookies["sessionid"].value,
        }
        for member in members[:raters]
    ]


def draft_and_put_first(project, first):
    admin = Member.operator(project)
    draft = Draft(project=project, clip_id=first.pk, text="A nurse talks in a ward.")
    store_drafts(actor=admin, drafts=[draft], drafted_by="generated")
    copy(first.draft, f"(SELECT id FROM projects_clip WHERE id > {first.pk})", clip_id="source.id")
    last = project.clips.filter(pk__in=project.clips.order_by("-pk")[:2000])
    change_clips(actor=admin, clips=last, change=BulkChange.FIRST)


def rate_first_clips(member, count):
    assignment = next_assignment(actor=member)
    annotation, _created = submit_annotation(
        actor=member, assignment=assignment, answers=ANSWERS, caption="A tone hums.", generated=True
    )
    first, last = assignment.clip_id, assignment.clip_id + count - 1
    clips = f"(SELECT id FROM projects_clip WHERE id > {first} AND id <= {last})"
    copy(assignment, clips, clip_id="source.id")
    copy(annotation.caption, clips, clip_id="source.id")
    pairs = f"""(
        SELECT a.id AS assignment_id, c.id AS caption_id FROM annotation_assignment a
        JOIN annotation_caption c ON c.clip_id = a.clip_id
        WHERE a.member_id = {member.pk} AND a.clip_id > {first} AND c.id > {annotation.caption_id}
    )"""
    copy(annotation, pairs, assignment_id="source.assignment_id", caption_id="source.caption_id")
    Rater.objects.filter(member=member).update(cursor=last)


def copy(row, source, **changed):
    """One copy of `row` for each row of the SQL `source`. The ORM would take many minutes."""
    table, quote = row._meta.db_table, connection.ops.quote_name
    columns = [field.column for field in row._meta.concrete_fields if not field.primary_key]
    values = [changed.get(column, f"original.{quote(column)}") for column in columns]
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(map(quote, columns))}) SELECT {', '.join(values)} "
            f"FROM {table} original CROSS JOIN {source} source WHERE original.id = {row.pk}"
        )
