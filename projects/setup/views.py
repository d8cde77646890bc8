import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from projects.access import for_admins, for_site_admins, signed_in_user
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on
from projects.languages import language_choices, language_name
from projects.models import Member, Project
from projects.pages import page_of
from projects.setup import actions
from projects.versions import require_current

_SEPARATORS = ",，、;；"


class ProjectForm(forms.ModelForm):
    language = forms.ChoiceField(label=_("Language of the captions"), choices=language_choices)
    scenes = forms.CharField(
        label=_("Scenes"),
        help_text=_("Optional, with commas between them: hospital, car, home."),
        required=False,
    )

    class Meta:
        model = Project
        fields = [
            "name",
            "language",
            "scenes",
            "raters_per_clip",
            "is_timed",
            "show_video",
            "licence",
            "citation",
        ]
        help_texts = {"citation": _("Such as a BibTeX entry. Both go on dataset and model cards.")}
        widgets = {"citation": forms.Textarea({"rows": 4})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            del self.fields["licence"], self.fields["citation"]  # There is nothing to publish yet.
            return
        project, language = self.instance, self.fields["language"]
        self.initial["scenes"] = ", ".join(project.scene_names)
        choices = dict(language_choices()) | {project.language: language_name(project.language)}
        self.fields["language"] = forms.ChoiceField(
            label=language.label, choices=choices, disabled=project.captions.exists()
        )

    def clean_scenes(self) -> list[str]:
        typed = self.cleaned_data["scenes"]
        # A scene that came from a file may have a comma in its name.
        known = self.instance.scene_names if self.instance.pk else []
        whole = [name for name in known if set(name) & set(_SEPARATORS)]
        item = "|".join([*map(re.escape, whole), f"[^{_SEPARATORS}]+"])
        return [name.strip()[:200] for name in re.findall(rf"\s*({item})", typed) if name.strip()]


@for_site_admins
def new_project(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None, initial={"language": request.LANGUAGE_CODE[:2]})
    if form.is_valid():
        project, scenes = form.instance, form.cleaned_data["scenes"]
        project.slug = actions.free_slug(project.name)
        with errors_shown_on(form):
            actions.create_project(creator=signed_in_user(request), project=project, scenes=scenes)
            return redirect(reverse("overview", args=[project.slug], query=request.GET))
    return render(request, "projects/new.html", {"form": form})


@for_site_admins
@require_POST
def join_as_admin(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_object_or_404(Project, slug=slug)
    actions.join_as_admin(user=signed_in_user(request), project=project)
    return redirect(project)


@for_admins
def project_settings(request: HttpRequest, actor: Member) -> HttpResponse:
    form = ProjectForm(request.POST or None, instance=Project.objects.get(pk=actor.project.pk))
    require_current(request, form)
    if form.is_valid():
        with errors_shown_on(form):
            scenes = form.cleaned_data["scenes"]
            actions.change_project(actor=actor, project=form.instance, scenes=scenes)
            messages.success(request, _("Saved."))
            return redirect(request.path)
    return render(request, "projects/settings.html", {"form": form})


@for_admins
def delete_project(request: HttpRequest, actor: Member) -> HttpResponse:
    project = actor.project
    return confirm_deletion(request, actor, project, name=project.name, then=reverse("home"))


@for_admins
def audit_log(request: HttpRequest, actor: Member) -> HttpResponse:
    entries = actor.project.audit_entries.select_related("user")
    return render(request, "projects/audit.html", {"page": page_of(request, entries, 100)})
