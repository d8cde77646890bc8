from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind

CAPTION = JobKind("caption", gettext_noop("Captioning"), "captioning.inference.work.caption")
