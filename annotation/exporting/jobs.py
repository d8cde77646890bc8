from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind

EXPORT = JobKind("export", gettext_noop("Export the dataset"), "annotation.exporting.writing.work")
