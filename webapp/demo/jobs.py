from django.db import transaction
from django.utils.translation import get_language, gettext_noop
from django.utils.translation import gettext as _

from projects.jobs.kinds import JobKind
from projects.models import Project, Role, User
from projects.people.members import enrol
from projects.setup.actions import create_project, free_slug

DEMO = JobKind("demo", gettext_noop("Filling the demo"), "webapp.demo.filling.fill")


@transaction.atomic
def start_demo(creator: User | None, *, clips: int = 120, epochs: int = 8) -> Project:
    """In Chinese if that is the active language, and otherwise in English."""
    language = "zh" if get_language() == "zh-hans" else "en"
    project = Project(slug=free_slug("demo"), name=_("Demo"), language=language, is_generated=True)
    actor = create_project(creator=creator, project=project)
    for user in User.objects.filter(is_site_admin=True):
        enrol(project, user, *Role)
    DEMO.start(actor, page=project.get_absolute_url(), clips=clips, epochs=epochs)
    return project
