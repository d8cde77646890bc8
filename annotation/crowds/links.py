"""Makes, changes and closes crowd links, and lists whom to pay."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.crowds.participants import record_dropouts
from annotation.crowds.tasks import task_of
from annotation.models import CrowdLink, Participant
from earmark.errors import InputError
from projects.models import Member, Project, Role, audit
from projects.models.secrets import hash_secret, new_secret
from projects.pages import link_for_others

MAX_BATCH = 1000
MAX_BATCHES_PER_PERSON = 1000
MAX_PARTICIPANTS = 100_000
# Prolific fills these in for each participant.
PLACEHOLDERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def entry_path(secret: str) -> str:
    return reverse("crowd", args=[secret])


def find_crowd_link(secret: str) -> CrowdLink | None:
    links = CrowdLink.objects.filter(project__hidden_until=None)
    return links.filter(secret_hash=hash_secret(secret)).first()


def study_url(request: HttpRequest, path: str) -> str:
    """What to paste into Prolific for the link at `path`."""
    return f"{link_for_others(request, path)}?{PLACEHOLDERS}"


@transaction.atomic
def make_crowd_link(*, actor: Member, link: CrowdLink, asks_name: bool = False) -> str:
    """Stores an unsaved link of any role and returns its path.

    A link for Prolific cannot be shown again. One that `asks_name` can, and needs no codes.
    """
    actor.require(Role.ADMIN)
    secret = new_secret()
    link.project, link.secret_hash = actor.project, hash_secret(secret)
    if asks_name:
        link.secret = secret
    else:
        _clean(link)
    link.save()
    audit(actor, gettext_noop("Made a crowd link"), link)
    return entry_path(secret)


@transaction.atomic
def replace_secret(*, actor: Member, link: CrowdLink) -> None:
    """Gives a link that asks for a name a new address, and opens it. The old one leads nowhere."""
    actor.require(Role.ADMIN)
    link.secret, link.is_open = new_secret(), True
    link.secret_hash = hash_secret(link.secret)
    link.save(update_fields=["secret", "secret_hash", "is_open"])
    audit(actor, gettext_noop("Replaced a study's link"), link)


@transaction.atomic
def change_crowd_link(*, actor: Member, link: CrowdLink, **changes: Any) -> None:
    """Sets any of `max_participants`, `batches_per_person` and `screen_out_code`."""
    actor.require(Role.ADMIN)
    for name, value in changes.items():
        setattr(link, name, value)
    _clean(link)
    link.save(update_fields=changes)
    audit(actor, gettext_noop("Changed a crowd link"), link)


def set_crowd_link_open(*, actor: Member, link: CrowdLink, is_open: bool) -> None:
    """Opens or closes the link. Those who are admitted already can still finish and be paid."""
    actor.require(Role.ADMIN)
    link.is_open = is_open
    link.save(update_fields=["is_open"])
    action = (
        gettext_noop("Reopened a crowd link") if is_open else gettext_noop("Closed a crowd link")
    )
    audit(actor, action, link)


def prolific_links(project: Project) -> QuerySet[CrowdLink]:
    return project.crowd_links.filter(secret="")


def with_counts(links: QuerySet[CrowdLink]) -> QuerySet[CrowdLink]:
    """The links, newest first, with how many hold a place, have finished, and have left."""
    has_place = Q(participants__outcome__in=Participant.WITH_A_PLACE)
    return links.annotate(
        admitted=Count("participants", has_place),
        finished=Count("participants__finished_at"),
        gone=Count("participants") - Count("participants", has_place),
    ).order_by("-id")


def lacks_screen_out_code(link: CrowdLink) -> bool:
    return not link.screen_out_code and task_of(link).requires_headphones


def participants_of(link: CrowdLink) -> QuerySet[Participant]:
    """In order of arrival, with outcomes that are up to date."""
    record_dropouts(link.project)
    return link.participants.select_related("member").order_by("id")


def ids_to_pay(link: CrowdLink) -> dict[Participant.Outcome, str]:
    """The Prolific ids of those who were given either code, a line for each batch."""
    known = link.participants.exclude(prolific_id="").exclude(code_given="").order_by("id")
    return {
        outcome: "\n".join(known.filter(outcome=outcome).values_list("prolific_id", flat=True))
        for outcome in (Participant.Outcome.FINISHED, Participant.Outcome.SCREENED_OUT)
    }


def _clean(link: CrowdLink) -> None:
    # People copy the whole of Prolific's completion URL.
    link.completion_code = link.completion_code.rpartition("cc=")[2].strip()
    link.screen_out_code = link.screen_out_code.rpartition("cc=")[2].strip()
    link.full_clean()
    if lacks_screen_out_code(link):
        raise InputError("Give a completion code for those who fail the headphone check.")
    if link.screen_out_code == link.completion_code:
        raise InputError("The two completion codes must differ.")
