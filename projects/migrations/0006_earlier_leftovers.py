"""Mends what earlier versions left: deleted projects' names, and FLAC without seek tables."""

from django.db import migrations


def forget_names(apps, schema_editor):
    apps.get_model("projects", "AuditEntry").objects.filter(project=None).update(subject="")


def queue_seek_tables(apps, schema_editor):
    for project in apps.get_model("projects", "Project").objects.all():
        if project.clips.exclude(audio="").exists():
            title = "Adding seek tables to older clips"
            project.jobs.create(kind="seek_tables", title=title, language="en", queue="short")


class Migration(migrations.Migration):
    dependencies = [("projects", "0005_terms")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (forget_names, queue_seek_tables)
    ]
