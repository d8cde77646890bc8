"""The pages for starting a translation, and for reading and correcting the result."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.models import Caption
from annotation.questions import question_labels
from annotation.supervision.forms import WordingForm
from annotation.translation.jobs import TRANSLATE, plan_translation, start_translation
from annotation.translation.pairs import (
    MAX_CHARACTERS,
    State,
    correct_translation,
    find_originals,
    originals,
    pair_of,
    translated_languages,
    translations_into,
)
from earmark.services.translation.services import find_service, services
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on
from projects.languages import language_choices, language_name
from projects.models import Job, Member, Project
from projects.pages import page_of
from projects.versions import require_current


class TranslationForm(forms.Form):
    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        written = project.captions.filter(translation_of=None).values_list("language", flat=True)
        sources = [(code, language_name(code)) for code in sorted(written.distinct())]
        here = _("on this server")
        offered = [
            (key, f"{service.label} ({service.host or here})")
            for key, service in services().items()
        ]
        self.is_possible, self.has_services = bool(sources), bool(offered)
        self.fields["source"] = forms.ChoiceField(
            label=_("Translate from"), choices=sources, initial=project.language
        )
        self.fields["target"] = forms.ChoiceField(
            label=_("Translate into"),
            choices=language_choices(),
            initial="zh" if project.language == "en" else "en",
        )
        self.fields["service"] = forms.ChoiceField(label=_("Service"), choices=offered)


class PairFilterForm(forms.Form):
    state = forms.ChoiceField(
        label=_("State"), choices=[("", _("All")), *State.choices], required=False
    )
    search = forms.CharField(label=_("Search"), required=False, widget=forms.SearchInput)


@for_admins
def translation_list(request: HttpRequest, actor: Member) -> HttpResponse:
    """The form is sent twice: first it shows what would be sent where, and then it starts."""
    form = TranslationForm(actor.project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        source, target = form.cleaned_data["source"], form.cleaned_data["target"]
        replace = "replace" in request.POST
        with errors_shown_on(form):
            service = find_service(form.cleaned_data["service"])
            if "confirm" in request.POST:
                start_translation(
                    actor=actor, service=service, source=source, target=target, replace=replace
                )
                return redirect(request.path)
            plan = plan_translation(actor.project, service, source, target, replace=replace)
            preview = {"plan": plan, "service": service, "source": source, "target": target}
            return render(request, "translation/plan.html", preview)
    jobs = actor.project.jobs.filter(kind=TRANSLATE.name)
    context = {
        "form": form,
        "languages": translated_languages(actor.project),
        "jobs": jobs.filter(state__in=Job.UNFINISHED) or jobs[:1],
    }
    return render(request, "translation/list.html", context)


@for_admins
def pair_list(request: HttpRequest, actor: Member, language: str) -> HttpResponse:
    filters = PairFilterForm(request.GET)
    if not filters.is_valid():
        raise Http404
    page = page_of(request, find_originals(actor.project, language, **filters.cleaned_data))
    context = {
        "language": language,
        "filters": filters,
        "page": page,
        "pairs": [*map(pair_of, page)],
    }
    return render(request, "translation/pairs.html", context)


@for_admins
def correct(request: HttpRequest, actor: Member, language: str, pk: int) -> HttpResponse:
    pair = pair_of(get_object_or_404(originals(actor.project, language), pk=pk))
    prompts, answers = question_labels(actor.project), pair.original.answers
    labels = {key: prompts.get(key, key) for key in prompts | answers if answers.get(key)}
    translation = pair.translation or Caption(language=language)
    form = WordingForm(request.POST or None, translation, labels, MAX_CHARACTERS, pair.original)
    for name, original in form.texts_of(pair.original).items():
        form.fields[name].help_text = original
    back = reverse("translation:pairs", args=[actor.project.slug, language], query=request.GET)
    require_current(request, form, also=pair.original.wording_digest)
    if form.is_valid():
        with errors_shown_on(form):
            wording = form.wording()
            correct_translation(actor=actor, original=pair.original, language=language, **wording)
            messages.success(request, _("The translation is saved."))
            return redirect(back)
    context = {"form": form, "pair": pair, "back": back}
    return render(request, "translation/correct.html", context)


@for_admins
def delete(request: HttpRequest, actor: Member, language: str) -> HttpResponse:
    """Deletes the machine's translations. Those that people checked go only in a second step."""
    every = translations_into(actor.project, language)
    if "checked" in request.GET:
        name = _("the translations into %(language)s that a person has checked")
    else:
        name = _("the translations into %(language)s that nobody has checked")
    return confirm_deletion(
        request,
        actor,
        every.filter(provenance__is_corrected="checked" in request.GET),
        name=name % {"language": language_name(language)},
        then="translation:list",
    )
