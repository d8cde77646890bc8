from django.utils.translation import gettext_noop

from projects.jobs.kinds import JobKind

PREVIEW = JobKind(
    "preview_import", gettext_noop("Preview an import"), "annotation.importing.pipeline.preview"
)
IMPORT = JobKind(
    "import", gettext_noop("Import files"), "annotation.importing.pipeline.import_uploads"
)
UNDO = JobKind("undo_import", gettext_noop("Undo an import"), "annotation.importing.pipeline.undo")
