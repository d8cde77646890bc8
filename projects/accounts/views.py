from functools import partial
from typing import Any

from django.contrib import auth, messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from projects.access import for_secret_link, signed_in_user
from projects.accounts.forms import AccountForm, PasswordForm, TokenForm
from projects.accounts.throttle import WRONG_PASSWORDS, WRONG_SECRETS, client_address
from projects.accounts.tokens import consume_token, find_token, issue_api_token
from projects.errors import errors_shown_on
from projects.models import Project, Role, Token
from projects.pages import new_secret_for, redirect_to_secret
from projects.people.members import create_user, enrol


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        WRONG_PASSWORDS.check(self.typed_name)
        WRONG_SECRETS.check(client_address(request))
        return super().post(request, *args, **kwargs)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        WRONG_PASSWORDS.record(self.typed_name)
        WRONG_SECRETS.record(client_address(self.request))
        return super().form_invalid(form)

    @property
    def typed_name(self) -> str:
        """The name as the form normalises it, so that other spellings share its rate limit."""
        field = AuthenticationForm.base_fields["username"]
        return str(field.to_python(self.request.POST.get("username", ""))).casefold()


@for_secret_link(partial(find_token, Token.Purpose.SIGN_IN))
def sign_in_by_link(request: HttpRequest, token: Token) -> HttpResponse:
    """Signs in on POST only, because chat programs open links to show previews."""
    if request.method != "POST":
        return render(request, "accounts/link.html", {"owner": token.user})
    consume_token(token)
    auth.login(request, token.user)
    return _onward(request)


@for_secret_link(partial(find_token, Token.Purpose.SET_UP))
def set_up(request: HttpRequest, token: Token) -> HttpResponse:
    form = AccountForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form), transaction.atomic():
            consume_token(token)
            Token.objects.filter(purpose=Token.Purpose.SET_UP).delete()
            user = create_user(**form.cleaned_data, is_site_admin=True)
            # Commands make projects before there is anyone to be their admin.
            is_theirs = Q(is_generated=True) | ~Q(members__is_admin=True)
            for project in Project.objects.filter(is_theirs):
                enrol(project, user, *Role)
            auth.login(request, user)
            return _onward(request)
    return render(request, "accounts/set_up.html", {"form": form})


def _onward(request: HttpRequest) -> HttpResponse:
    """Goes to the page of this site that a link names as `next`, or else home."""
    page = request.GET.get("next", "")
    is_own = page.startswith("/") and url_has_allowed_host_and_scheme(page, allowed_hosts=None)
    return redirect(page if is_own else "home")


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    password_form = PasswordForm(request.POST if "password" in request.POST else None)
    if password_form.is_valid():
        user.set_password(password_form.cleaned_data["password"])
        user.save()
        auth.update_session_auth_hash(request, user)
        messages.success(request, _("Your password is set, and other devices are signed out."))
        return redirect("accounts:account")
    token_form = TokenForm(request.POST if "label" in request.POST else None)
    if token_form.is_valid():
        return redirect_to_secret(request, issue_api_token(user, **token_form.cleaned_data))
    context = {
        "password_form": password_form,
        "token_form": token_form,
        "secret": new_secret_for(request),
        "tokens": user.tokens.filter(purpose=Token.Purpose.API).order_by("id"),
    }
    return render(request, "accounts/account.html", context)


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(signed_in_user(request).tokens, pk=pk).delete()
    messages.success(request, _("The token no longer works."))
    return redirect("accounts:account")
