from django.db import transaction
from django.utils.translation import get_language, gettext_noop
from django.utils.translation import gettext as _

from projects.jobs.kinds import JobKind
from projects.models import Member, Project, Role, User
from projects.people.members import enrol
from projects.setup.actions import create_project, free_slug

CLIPS, EPOCHS = 120, 8

DEMO = JobKind("demo", gettext_noop("Filling the demo"), "webapp.demo.filling.fill")
TIMED_DEMO = JobKind("timed_demo", gettext_noop("Filling the demo"), "webapp.demo.timed.fill")


@transaction.atomic
def start_demo(creator: User | None) -> Project:
    """In Chinese if that is the active language, and otherwise in English.

    A second, small project beside it shows timed captions.
    """
    language = "zh" if get_language() == "zh-hans" else "en"
    project = Project(slug=free_slug("demo"), name=_("Demo"), language=language)
    DEMO.start(
        _create(creator, project), page=project.get_absolute_url(), clips=CLIPS, epochs=EPOCHS
    )
    timed = Project(
        slug=free_slug("demo-timed"),
        name=_("Demo of timed captions"),
        language=language,
        is_timed=True,
        raters_per_clip=2,
    )
    TIMED_DEMO.start(_create(creator, timed), page=timed.get_absolute_url())
    return project


def _create(creator: User | None, project: Project) -> Member:
    project.is_generated = True
    actor = create_project(creator=creator, project=project)
    for user in User.objects.filter(is_site_admin=True):
        enrol(project, user, *Role)
    return actor
