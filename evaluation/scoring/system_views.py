from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from evaluation.scoring.forms import UploadForm
from evaluation.scoring.leaderboards import remove_system
from evaluation.scoring.uploads import captions_download, upload_system
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on, explain
from projects.models import Member

WARNINGS_SHOWN = 5


@for_admins
def upload(request: HttpRequest, actor: Member) -> HttpResponse:
    scores = reverse("scoring:leaderboard", args=[actor.project.slug])
    if not actor.project.snapshots.exists():
        return redirect(scores)
    form = UploadForm(
        actor.project, request.POST or None, request.FILES or None, initial=request.GET.dict()
    )
    if form.is_valid():
        with errors_shown_on(form):
            system, warnings = upload_system(
                actor=actor,
                tell=lambda columns: messages.info(request, explain(columns.notice())),
                **form.cleaned_data,
            )
            for warning in warnings[:WARNINGS_SHOWN]:
                messages.warning(request, explain(warning))
            if more := len(warnings[WARNINGS_SHOWN:]):
                messages.warning(
                    request, _("More warnings like these: %(count)s.") % {"count": more}
                )
            return redirect(f"{scores}?system={system.pk}")
    return render(request, "scoring/upload.html", {"form": form})


@for_admins
def captions(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    return captions_download(get_object_or_404(actor.project.systems, pk=pk))


@for_admins
def delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    system = get_object_or_404(actor.project.systems, pk=pk)
    return confirm_deletion(
        request,
        actor,
        system,
        name=system.name,
        then=reverse("scoring:leaderboard", args=[actor.project.slug]),
        action=lambda: remove_system(actor=actor, system=system),
    )
