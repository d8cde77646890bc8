"""Creating a project and changing its settings."""

from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import count

from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext_noop

from earmark.errors import InputError
from earmark.text.user_input import known_spelling
from projects.access import require_site_admin
from projects.models import Member, Project, Role, User, audit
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
    """Saves changed settings. A new scene in the place of one that is left out renames that."""
    actor.require(Role.ADMIN)
    if project.slug != actor.project.slug:
        raise InputError("A project's slug cannot change, since its links have it.")
    if project.language != actor.project.language and project.captions.exists():
        raise InputError("The language cannot change once the project has captions.")
    if actor.project.is_timed and not project.is_timed and project.has_events:
        raise InputError("The project's captions or drafts have events, so it must stay timed.")
    _rename_scenes(project, list(scenes))
    left_out = project.scenes.exclude(name__in=scenes)
    if in_use := left_out.exclude(clips=None).first():
        raise InputError(
            "The scene %(name)s still has clips. To rename it, type the new name in its place. "
            "To remove it, first give its clips another scene.",
            name=in_use,
        )
    left_out.delete()
    _save(project, scenes)
    audit(actor, gettext_noop("Changed the project's settings"))


@transaction.atomic
def join_as_admin(*, user: User, project: Project) -> None:
    """Makes a site admin an admin of the project, and records that in its audit log."""
    require_site_admin(user)
    member = enrol(project, user, Role.ADMIN)
    member.is_active = True
    member.save()
    audit(member, gettext_noop("Joined as the site's admin"))


def free_slug(name: str) -> str:
    stem = slugify(name)[:40] or "project"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())


def _rename_scenes(project: Project, names: list[str]) -> None:
    scenes = list(project.scenes.all())
    old, new = ([name.casefold() for name in each] for each in (project.scene_names, names))
    for _, a, a_end, b, b_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if a_end - a != b_end - b:
            continue
        for scene, name in zip(scenes[a:a_end], names[b:b_end], strict=True):
            others = project.scenes.exclude(pk=scene.pk).values_list("name", flat=True)
            if scene.name not in names and known_spelling(name, others) not in others:
                scene.name = name
                scene.save(update_fields=["name"])


def _save(project: Project, scenes: Collection[str]) -> None:
    project.full_clean()
    project.save()
    for name in scenes:
        project.scene_named(name)
