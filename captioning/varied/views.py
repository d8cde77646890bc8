from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from annotation.supervision.progress import coverage_of_first
from captioning.varied.jobs import CHOOSE, MAX_COUNT, choose_varied_clips, offered_embeddings
from ml.features.embeddings import SPECTROGRAM
from projects.access import for_admins
from projects.models import Member


class VariedForm(forms.Form):
    count = forms.IntegerField(
        label=_("Number of clips"), min_value=1, max_value=MAX_COUNT, initial=100
    )
    embedding = forms.ChoiceField(label=_("Compare them by"), required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        labels = {SPECTROGRAM: _("Spectrogram: fast, with no download")}
        choices = [(name, labels.get(name, name)) for name in offered_embeddings()]
        self.fields["embedding"].choices = choices  # type: ignore[attr-defined]


@for_admins
def first_clips(request: HttpRequest, actor: Member) -> HttpResponse:
    form = VariedForm(request.POST or None)
    if form.is_valid():
        choose_varied_clips(actor=actor, **form.cleaned_data)
        return redirect(request.path)
    context = {
        "form": form,
        "job": actor.project.jobs.filter(kind=CHOOSE.name).first(),
        "first": coverage_of_first(actor.project),
    }
    return render(request, "varied/first.html", context)
