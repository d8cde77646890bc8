from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotation.crowds.views import NewLinkForm, links_page
from evaluation.recruiting.crowd import links_to, make_study_link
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
