from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.crowds.views import NewLinkForm, links_page
from evaluation.recruiting.crowd import (
    close_listener_link,
    links_to,
    make_study_link,
    open_listener_link,
)
from evaluation.studies.progress import tally
from projects.access import for_admins
from projects.models import Member


@for_admins
def links(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    form = NewLinkForm(request.POST or None, requires_headphones=study.require_headphones)
    form.fields["batch_size"].label = _("Sheets for each participant")
    make, count = partial(make_study_link, actor=actor, study=study), tally(study)
    context = {"study": study, "missing": max(0, count.wanted - count.done)}
    template, listed = "recruiting/links.html", links_to(study)
    return links_page(request, actor, template, form=form, make=make, listed=listed, **context)


@for_admins
@require_POST
def own_link(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    """The buttons beside the study's link, which open, replace or close it."""
    study, action = get_object_or_404(actor.project.studies, pk=pk), request.POST.get("action")
    if action == "close":
        close_listener_link(actor=actor, study=study)
    else:
        open_listener_link(actor=actor, study=study, replace=action == "replace")
    return redirect(study)
