from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.translation.plans import check_direction
from earmark.errors import InputError
from earmark.services.translation.services import Service
from projects.jobs.kinds import JobKind
from projects.languages import language_name
from projects.models import Job, Member, Queue, Role

TRANSLATE = JobKind(
    "translate", gettext_noop("Translation"), "annotation.translation.work.translate", Queue.LONG
)


@transaction.atomic
def start_translation(
    *, actor: Member, service: Service, source: str, target: str, replace: bool = False
) -> Job:
    """With `replace`, other services' translations are redone, but never a person's."""
    actor.require(Role.ADMIN)
    project = actor.project
    project.lock()
    check_direction(project, source, target)
    unfinished = project.jobs.filter(kind=TRANSLATE.name, state__in=Job.UNFINISHED)
    if unfinished.filter(arguments__target=target).exists():
        raise already_under_way(target)
    return TRANSLATE.start(
        actor,
        subject=f"{source} → {target} · {service.label}",
        page=reverse("translation:list", args=[project.slug]),
        service=service.key,
        model=service.model,
        source=source,
        target=target,
        replace=replace,
    )


def already_under_way(target: str) -> InputError:
    return InputError(
        "A translation into %(language)s is already under way.", language=language_name(target)
    )
