from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind

KEEP = JobKind("keep", gettext_noop("Write the kept rows"), "evaluation.audits.actions.write_rows")
