"""The page on which participants arrive, and the admin's pages for links."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import auth, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST

from annotation.crowds.api import ParticipantSerializer
from annotation.crowds.links import (
    MAX_BATCH,
    MAX_BATCHES_PER_PERSON,
    MAX_PARTICIPANTS,
    change_crowd_link,
    find_crowd_link,
    ids_to_pay,
    lacks_screen_out_code,
    make_crowd_link,
    participants_of,
    prolific_links,
    set_crowd_link_open,
    study_url,
    with_counts,
)
from annotation.crowds.participants import (
    admit,
    admit_listener,
    given_name,
    listener_signed_in,
    record_dropouts,
    require_welcome,
)
from annotation.crowds.tasks import task_of
from annotation.models import CrowdLink
from earmark.errors import InputError
from projects.access import for_admins, for_secret_link, remember_participant
from projects.accounts.throttle import NEW_ACCOUNTS, client_address
from projects.downloads import csv_download
from projects.errors import errors_shown_on
from projects.models import Member, audit
from projects.pages import new_secret_for, page_of, redirect_to_secret
from projects.versions import require_current

PROLIFIC_ID = r"^[A-Za-z0-9_-]{1,64}\Z"


class ArrivalForm(forms.Form):
    PROLIFIC_PID = forms.RegexField(PROLIFIC_ID, strip=True)
    STUDY_ID = forms.RegexField(PROLIFIC_ID, strip=True, required=False)
    SESSION_ID = forms.RegexField(PROLIFIC_ID, strip=True, required=False)


class NameForm(forms.Form):
    name = forms.CharField(
        label=_("Your name"),
        help_text=_("Only the study's admins see it."),
        max_length=100,
        widget=forms.TextInput({"autocomplete": "nickname", "autofocus": True}),
    )


class LinkChangeForm(forms.ModelForm):
    max_participants = forms.IntegerField(
        label=_("Most participants"), initial=100, min_value=1, max_value=MAX_PARTICIPANTS
    )
    batches_per_person = forms.IntegerField(
        label=_("Batches for each person"),
        initial=1,
        min_value=1,
        max_value=MAX_BATCHES_PER_PERSON,
        required=False,
    )

    class Meta:
        model = CrowdLink
        fields = ["screen_out_code", "max_participants", "batches_per_person"]

    def __init__(self, data: Any, *, requires_headphones: bool, **options: Any) -> None:
        super().__init__(data, **options)
        if requires_headphones:
            self.fields["screen_out_code"].required = True
        else:
            del self.fields["screen_out_code"]

    def clean_batches_per_person(self) -> int:
        return self.cleaned_data["batches_per_person"] or 1


class NewLinkForm(LinkChangeForm):
    field_order = ["name", "completion_code", "screen_out_code"]
    batch_size = forms.IntegerField(
        label=_("Clips for each participant"), initial=20, min_value=1, max_value=MAX_BATCH
    )

    class Meta(LinkChangeForm.Meta):
        fields = ["name", "completion_code", "batch_size", *LinkChangeForm.Meta.fields]


@for_secret_link(find_crowd_link)
def entry(request: HttpRequest, link: CrowdLink) -> HttpResponse:
    """Only a POST takes a place, so that a preview of the link does not."""
    return (_listener_entry if link.asks_name else _prolific_entry)(request, link)


def _listener_entry(request: HttpRequest, link: CrowdLink) -> HttpResponse:
    """Someone who comes back keeps their name. Another name in the same browser is someone else."""
    known = listener_signed_in(request.user, link.project)
    name = given_name(known) if known else ""
    require_welcome(link, known)
    form = NameForm(request.POST if request.method == "POST" else None, initial={"name": name})
    if not form.is_valid():
        context = {"link": link, "task": task_of(link), "form": form, "is_known": bool(known)}
        return render(request, "crowds/entry.html", context)
    if form.cleaned_data["name"].casefold() != name.casefold():
        known = None
        _count_new_account(request)
    member = admit_listener(link=link, name=form.cleaned_data["name"], known=known)
    return _start_work(request, link, member)


def _prolific_entry(request: HttpRequest, link: CrowdLink) -> HttpResponse:
    form, task = ArrivalForm(request.GET), task_of(link)
    if not form.is_valid():
        raise InputError("This link lacks your Prolific ID. Open the study from Prolific.")
    if request.method != "POST":
        return render(request, "crowds/entry.html", {"link": link, "task": task})
    _count_new_account(request)
    member = admit(
        link=link,
        prolific_id=form.cleaned_data["PROLIFIC_PID"],
        study_id=form.cleaned_data["STUDY_ID"],
        session_id=form.cleaned_data["SESSION_ID"],
    )
    return _start_work(request, link, member)


def _count_new_account(request: HttpRequest) -> None:
    NEW_ACCOUNTS.check(client_address(request))
    NEW_ACCOUNTS.record(client_address(request))


def _start_work(request: HttpRequest, link: CrowdLink, member: Member) -> HttpResponse:
    auth.login(request, member.user)
    response = redirect(task_of(link).route, link.project.slug)
    remember_participant(response, link.project)
    return response


def links_page(
    request: HttpRequest,
    actor: Member,
    template: str,
    *,
    form: NewLinkForm,
    make: Callable[..., str],
    listed: QuerySet[CrowdLink],
    **context: Any,
) -> HttpResponse:
    """Lists links, and stores a new one with `make`. `template` is or extends links.html."""
    if form.is_valid():
        with errors_shown_on(form):
            return redirect_to_secret(request, make(link=form.instance))
    record_dropouts(actor.project)
    path, page = new_secret_for(request), page_of(request, with_counts(listed))
    shared = {
        "form": form,
        "address": path and study_url(request, path),
        "page": page,
        "rows": [(link, task_of(link), lacks_screen_out_code(link)) for link in page],
    }
    return render(request, template, shared | context)


@for_admins
def links(request: HttpRequest, actor: Member) -> HttpResponse:
    project = actor.project
    form = NewLinkForm(request.POST or None, requires_headphones=project.rules.require_headphones)
    make, listed = partial(make_crowd_link, actor=actor), prolific_links(project)
    return links_page(request, actor, "crowds/links.html", form=form, make=make, listed=listed)


@for_admins
def link_detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    link = get_object_or_404(prolific_links(actor.project), pk=pk)
    task = task_of(link)
    form = LinkChangeForm(
        request.POST or None, instance=link, requires_headphones=task.requires_headphones
    )
    require_current(request, form)
    if form.is_valid():
        with errors_shown_on(form):
            change_crowd_link(actor=actor, link=link, **form.cleaned_data)
            messages.success(request, _("Saved."))
            return redirect(link)
    page = page_of(request, participants_of(link))
    context = {"link": link, "task": task, "form": form, "page": page, "ids": ids_to_pay(link)}
    return render(request, "crowds/link.html", context)


@require_POST
@for_admins
def switch(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    link = get_object_or_404(prolific_links(actor.project), pk=pk)
    set_crowd_link_open(actor=actor, link=link, is_open="open" in request.POST)
    return redirect(link)


@for_admins
def participants_csv(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    link = get_object_or_404(prolific_links(actor.project), pk=pk)
    rows = ParticipantSerializer(participants_of(link), many=True).data
    audit(actor, gettext_noop("Downloaded a crowd link's participants"), link)
    return csv_download(
        f"{actor.project.slug}-participants-{link.pk}.csv",
        ParticipantSerializer.Meta.fields,
        (list(row.values()) for row in rows),
    )
