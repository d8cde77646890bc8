from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotation.crowds.views import NewLinkForm, links_page
from annotation.models import CrowdLink
from evaluation.recruiting.crowd import links_to, make_study_link
from evaluation.studies.progress import tally
from projects.access import for_admins
from projects.models import Member


@for_admins
def links(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    form = NewLinkForm(request.POST or None, requires_headphones=study.require_headphones)
    form.fields["batch_size"].label = _("Sheets for each participant")

    def make(**fields: Any) -> str:
        return make_study_link(actor=actor, study=study, link=CrowdLink(**fields))

    context = {"study": study, "missing": max(0, (count := tally(study)).wanted - count.done)}
    return links_page(
        request,
        actor,
        "recruiting/links.html",
        form=form,
        make=make,
        listed=links_to(study),
        **context,
    )
