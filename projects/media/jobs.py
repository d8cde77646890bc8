from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind

# A migration queues it, since migrations themselves leave stored files alone.
SEEK_TABLES = JobKind(
    "seek_tables",
    gettext_noop("Adding seek tables to older clips"),
    "projects.media.sound.add_missing_seek_tables",
)
