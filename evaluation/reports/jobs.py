from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind

REPORT = JobKind("report", gettext_noop("Report"), "evaluation.reports.writing.write")
