import re
from itertools import count
from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from projects.languages import language_choices, language_name
from projects.models import Project

_SCENE_SEPARATORS = re.compile(r"[,，、;；\n]")


class ProjectForm(forms.ModelForm):
    language = forms.ChoiceField(label=_("Language of the captions"), choices=language_choices)
    scenes = forms.CharField(
        label=_("Scenes"),
        help_text=_("Optional, with commas between them: hospital, car, home."),
        required=False,
    )

    class Meta:
        model = Project
        fields = ["name", "language", "scenes", "raters_per_clip", "show_video"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if project := self.instance if self.instance.pk else None:
            self.initial["scenes"] = ", ".join(scene.name for scene in project.scenes.all())
            if project.captions.exists():
                own = [(project.language, language_name(project.language))]
                self.fields["language"] = forms.ChoiceField(
                    label=self.fields["language"].label, choices=own, disabled=True
                )

    def clean_scenes(self) -> list[str]:
        names = (
            name.strip()[:200] for name in _SCENE_SEPARATORS.split(self.cleaned_data["scenes"])
        )
        return list(filter(None, names))


def free_slug(name: str) -> str:
    stem = slugify(name)[:40] or "project"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())
