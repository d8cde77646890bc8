from django.utils.translation import gettext_noop

from annotation.upload_jobs import UploadKind
from projects.jobs.kinds import JobKind

SUGGEST = JobKind(
    "suggest-merges", gettext_noop("Suggest tag merges"), "annotation.dataset.suggestions.suggest"
)
STATISTICS = JobKind("statistics", gettext_noop("Statistics"), "annotation.dataset.overview.work")
MERGES_FILE = UploadKind(
    "read_merges", gettext_noop("Reading a file"), reader="annotation.dataset.merges.read_upload"
)
