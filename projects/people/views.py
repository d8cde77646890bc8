from django import forms
from django.contrib import auth, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from projects.access import for_admins, for_secret_link, signed_in_user
from projects.accounts.forms import GuestForm
from projects.accounts.throttle import NEW_ACCOUNTS, client_address
from projects.errors import errors_shown_on
from projects.models import Invitation, Member, Role
from projects.pages import link_for_others, new_secret_for, page_of, redirect_to_secret
from projects.people import invitations, members
from projects.people.invitations import MAX_DAYS, MAX_USES
from projects.versions import require_current


class InvitationForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices, initial=Role.RATER)
    days = forms.IntegerField(label=_("Days valid"), min_value=1, max_value=MAX_DAYS, initial=14)
    max_uses = forms.IntegerField(
        label=_("Number of uses"), min_value=1, max_value=MAX_USES, initial=10
    )


class MemberForm(forms.Form):
    roles = forms.MultipleChoiceField(
        label=_("Roles"), choices=Role.choices, widget=forms.CheckboxSelectMultiple
    )
    active = forms.BooleanField(
        label=_("Active"),
        help_text=_("Someone who is not active cannot open the project. Their work stays."),
        required=False,
    )


@never_cache
@for_admins
def people(request: HttpRequest, actor: Member) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        return redirect_to_secret(request, invitations.invite(actor=actor, **form.cleaned_data))
    path = new_secret_for(request)
    everyone = actor.project.members.select_related("user").order_by("-is_active", "id")
    context = {
        "form": form,
        "link": path and link_for_others(request, path),
        "invitations": actor.project.invitations.order_by("-id"),
        "page": page_of(request, everyone, 100),
    }
    return render(request, "people/list.html", context)


@for_admins
@require_POST
def withdraw_invitation(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    invitation = get_object_or_404(actor.project.invitations, pk=pk)
    invitations.withdraw(actor=actor, invitation=invitation)
    return redirect("people:list", actor.project.slug)


@for_admins
def member_detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(actor.project.members, pk=pk)
    initial = {"roles": member.roles, "active": member.is_active}
    form = MemberForm(request.POST or None, initial=initial)
    require_current(request, form)
    if form.is_valid():
        with errors_shown_on(form):
            members.change_member(actor=actor, member=member, **form.cleaned_data)
            messages.success(request, _("Saved."))
            return redirect("people:list", actor.project.slug)
    return render(request, "people/member.html", {"member": member, "form": form})


@never_cache
@for_admins
def member_link(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(actor.project.members, pk=pk)
    if request.method == "POST":
        sign_out = "sign_out" in request.POST
        path = members.new_sign_in_link(actor=actor, member=member, sign_out=sign_out)
        return redirect_to_secret(request, path)
    if not (path := new_secret_for(request)):
        return redirect("people:member", actor.project.slug, member.pk)
    context = {"member": member, "link": link_for_others(request, path)}
    return render(request, "people/link.html", context)


@for_admins
def member_erase(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(actor.project.members, pk=pk)
    if "confirm" not in request.POST:
        return render(request, "people/erase.html", {"member": member})
    members.erase_identity(actor=actor, member=member)
    messages.success(
        request, _("Only the pseudonym %(name)s is left.") % {"name": member.pseudonym}
    )
    return redirect("people:list", actor.project.slug)


@for_secret_link(invitations.find_invitation)
def join(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    if request.user.is_authenticated and request.method == "POST":
        invitations.accept(invitation=invitation, user=signed_in_user(request))
        return redirect(invitation.project)
    form = GuestForm(request.POST or None)
    if form.is_bound:
        NEW_ACCOUNTS.check(client_address(request))
        NEW_ACCOUNTS.record(client_address(request))
    if form.is_valid():
        with errors_shown_on(form), transaction.atomic():
            user = members.create_user(**form.cleaned_data)
            invitations.accept(invitation=invitation, user=user)
            auth.login(request, user)
            return redirect(invitation.project)
    return render(request, "people/join.html", {"invitation": invitation, "form": form})
