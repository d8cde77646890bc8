"""Creating a project and changing its settings."""

from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext_noop

from projects.access import require_site_admin
from projects.audit import audit
from projects.models import Member, Project, Role, User
from projects.people.members import enrol


@transaction.atomic
def create_project(
    *, creator: User | None, project: Project, scenes: Collection[str] = ()
) -> Member:
    """Stores an unsaved project and returns its first admin. Commands have no `creator`."""
    if creator:
        require_site_admin(creator)
    _save(project, scenes)
    actor = enrol(project, creator, *Role) if creator else Member.operator(project)
    audit(actor, gettext_noop("Created the project"), project.slug)
    return actor


@transaction.atomic
def change_project(*, actor: Member, project: Project, scenes: Collection[str]) -> None:
    """Saves changed settings. A scene that is left out goes only if it has no clips."""
    actor.require(Role.ADMIN)
    project.scenes.filter(clips=None).exclude(name__in=scenes).delete()
    _save(project, scenes)
    audit(actor, gettext_noop("Changed the project's settings"))


@transaction.atomic
def join_as_admin(*, user: User, project: Project) -> None:
    """Site admins see inside a project only by joining it, which its log then shows."""
    require_site_admin(user)
    member = enrol(project, user, Role.ADMIN)
    member.is_active = True
    member.save()
    audit(member, gettext_noop("Joined as the site's admin"))


def _save(project: Project, scenes: Collection[str]) -> None:
    project.full_clean()
    project.save()
    for name in scenes:
        project.scene_named(name)
