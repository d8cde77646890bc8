"""Making and closing the links that admit Prolific participants."""

from django import forms
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST
from rest_framework import serializers

from annotation.models import CrowdLink, Participant
from annotation.rating.crowd import PLACEHOLDERS, entry_path, record_dropouts
from annotation.supervision.parameters import parsed
from projects.access import for_admins
from projects.audit import audit
from projects.errors import errors_shown_on
from projects.links import link_for_others
from projects.models import Member, Role
from projects.models.secrets import hash_secret, new_secret
from projects.paging import page_of
from projects.shown_once import new_secret_for, redirect_to_secret

MAX_PARTICIPANTS = 100_000


@transaction.atomic
def make_crowd_link(
    *, actor: Member, name: str, batch_size: int, max_participants: int, completion_code: str
) -> str:
    """Creates the link and returns its path, which cannot be shown again."""
    actor.require(Role.ADMIN)
    secret = new_secret()
    link = CrowdLink(
        project=actor.project,
        name=name,
        secret_hash=hash_secret(secret),
        batch_size=batch_size,
        max_participants=max_participants,
        completion_code=completion_code,
    )
    link.full_clean()
    link.save()
    audit(actor, gettext_noop("Made a crowd link"), link)
    return entry_path(secret)


def set_crowd_link_open(*, actor: Member, link: CrowdLink, is_open: bool) -> None:
    """Opens or closes the link. Those who are admitted already can still finish and be paid."""
    actor.require(Role.ADMIN)
    link.is_open = is_open
    link.save(update_fields=["is_open"])
    action = (
        gettext_noop("Reopened a crowd link") if is_open else gettext_noop("Closed a crowd link")
    )
    audit(actor, action, link)


def set_crowd_limit(*, actor: Member, link: CrowdLink, max_participants: int) -> None:
    actor.require(Role.ADMIN)
    link.max_participants = max_participants
    link.full_clean()
    link.save(update_fields=["max_participants"])
    audit(actor, gettext_noop("Changed a crowd link's limit"), link)


class Limit(serializers.Serializer):
    max_participants = serializers.IntegerField(min_value=1, max_value=MAX_PARTICIPANTS)


class CrowdLinkForm(forms.ModelForm):
    batch_size = forms.IntegerField(
        label=_("Clips for each participant"), initial=20, min_value=1, max_value=1000
    )
    max_participants = forms.IntegerField(
        label=_("Most participants"), initial=100, min_value=1, max_value=MAX_PARTICIPANTS
    )

    class Meta:
        model = CrowdLink
        fields = ["name", "completion_code", "batch_size", "max_participants"]

    def clean_completion_code(self) -> str:
        """Takes the code out of Prolific's completion URL, which is what people copy."""
        return self.cleaned_data["completion_code"].rpartition("cc=")[2]


@for_admins
def links(request: HttpRequest, actor: Member) -> HttpResponse:
    form = CrowdLinkForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect_to_secret(request, make_crowd_link(actor=actor, **form.cleaned_data))
    path = new_secret_for(request)
    address = path and f"{link_for_others(request, path)}?{PLACEHOLDERS}"
    record_dropouts(actor.project)
    has_place = Q(participants__outcome__in=Participant.WITH_A_PLACE)
    counted = actor.project.crowd_links.annotate(
        admitted=Count("participants", has_place),
        finished=Count("participants__finished_at"),
        gone=Count("participants") - Count("participants", has_place),
    )
    context = {"form": form, "address": address, "page": page_of(request, counted.order_by("-id"))}
    return render(request, "supervision/crowd.html", context)


@require_POST
@for_admins
def switch(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    link = get_object_or_404(actor.project.crowd_links, pk=pk)
    if "max_participants" in request.POST:
        set_crowd_limit(actor=actor, link=link, **parsed(Limit, request.POST))
    else:
        set_crowd_link_open(actor=actor, link=link, is_open="open" in request.POST)
    return redirect("supervision:crowd", actor.project.slug)
