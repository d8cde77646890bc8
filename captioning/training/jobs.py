from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind
from projects.models import Queue

TRAIN = JobKind("train", gettext_noop("Training"), "captioning.training.work.train", Queue.LONG)
UPLOAD = JobKind(
    "adopt_model", gettext_noop("Model upload"), "captioning.training.work.check_upload"
)
