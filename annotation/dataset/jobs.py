from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind

SUGGEST = JobKind(
    "suggest-merges", gettext_noop("Suggest tag merges"), "annotation.dataset.suggestions.suggest"
)
STATISTICS = JobKind("statistics", gettext_noop("Statistics"), "annotation.dataset.overview.work")
