"""Gives version 1.0's rows the values of the fields that it lacked."""

from django.db import migrations
from django.db.models import F, OuterRef, Subquery

from projects.versions import digest_of


def note_cuts(apps, schema_editor):
    changes = apps.get_model("annotation", "ImportedClip").objects.exclude(cut_from="")
    for batch in apps.get_model("annotation", "Import").objects.exclude(cut=None):
        changes.filter(batch=batch).update(cut_seconds=batch.cut)
    whole = changes.filter(clip=OuterRef("pk")).values("cut_from")[:1]
    pieces = apps.get_model("projects", "Clip").objects.filter(pk__in=changes.values("clip"))
    pieces.update(cut_from=Subquery(whole))


def note_questions(apps, schema_editor):
    """Earlier wordings were not kept, so today's stand for them."""
    for project in apps.get_model("projects", "Project").objects.all():
        questions = list(project.questions.values("key", "prompt", "hint"))
        asked = project.question_sets.get_or_create(
            digest=digest_of(questions), defaults={"questions": questions}
        )[0]
        project.captions.filter(annotation__isnull=False).update(asked=asked)


def note_outcomes(apps, schema_editor):
    participants = apps.get_model("annotation", "Participant").objects
    participants.update(active_at=F("created_at"))
    participants.exclude(finished_at=None).update(outcome="finished")


def spread_privacy(apps, schema_editor):
    """To duplicates, and to each zip with audio that is not known to be later than the flag."""
    clips = apps.get_model("projects", "Clip").objects
    for clip in list(clips.filter(state="private").exclude(content_hash="")):
        twins = clips.filter(project=clip.project_id, content_hash=clip.content_hash)
        had_twins = twins.exclude(state="private").update(
            state_before_private=F("state"), state="private", private_through=clip, open_slots=0
        )
        flag = clip.flags.filter(reason="private").order_by("created_at").last()
        exports = clip.project.exports.filter(with_audio=True)
        if flag and not had_twins:
            exports = exports.filter(created_at__lt=flag.created_at)
        for export in exports:
            export.withdrawn_for.append(clip.pk)
            export.save(update_fields=["withdrawn_for"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_versions_and_outcomes"), ("projects", "0003_shared_sound")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (note_cuts, note_questions, note_outcomes, spread_privacy)
    ]
