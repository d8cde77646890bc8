"""The filters above the statistics and tag pages."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import Http404, QueryDict
from django.utils.translation import gettext_lazy as _

from annotation.corpus_queries import snapshots_of
from annotation.dataset.selection import Selection, languages_of, select, splits_of
from projects.languages import language_name, localized
from projects.models import Project


class FilterForm(forms.Form):
    """Each list starts with its default, and is hidden where there is nothing else to choose."""

    def __init__(self, project: Project, query: QueryDict) -> None:
        super().__init__(query, auto_id="filter_%s")
        self.project = project
        languages = [(code, language_name(code)) for code in languages_of(project)]
        self.offer("language", _("Language"), languages)

    def offer(self, name: str, label: object, choices: Iterable[tuple[object, object]]) -> None:
        options: list[Any] = list(choices)
        widget = forms.Select if len(options) > 1 else forms.HiddenInput
        self.fields[name] = forms.ChoiceField(
            label=str(label), choices=options, widget=widget, required=False
        )

    def chosen(self, name: str) -> Any:
        if not self.is_valid():  # An old link, or one that was edited: the lists offer no such.
            raise Http404
        return self.cleaned_data[name]


class SelectionForm(FilterForm):
    def __init__(self, project: Project, query: QueryDict) -> None:
        super().__init__(project, query)
        snapshots = [(snapshot.number, str(snapshot)) for snapshot in snapshots_of(project)]
        self.offer("snapshot", _("Data"), [("", _("Current data")), *snapshots])
        self.offer("scene", _("Scene"), [("", _("All")), *((s, s) for s in project.scene_names)])
        self.offer("split", _("Split"), [("", _("All")), *((s, s) for s in splits_of(project))])
        tokenizers = [("word", _("Words")), ("char", _("Characters")), ("given", _("As given"))]
        self.offer("tokenizer", _("Tokens"), tokenizers)
        self.order_fields(["snapshot"])

    def selection(self) -> Selection:
        return select(
            self.project,
            language=self.chosen("language"),
            snapshot=int(self.chosen("snapshot") or 0) or None,
            scene=self.chosen("scene"),
            split=self.chosen("split"),
            tokenizer=self.chosen("tokenizer") or "word",
        )


class TagFilterForm(FilterForm):
    search = forms.CharField(label=_("Search"), required=False, widget=forms.SearchInput)

    def __init__(self, project: Project, query: QueryDict) -> None:
        super().__init__(project, query)
        self.questions = {row.key: localized(row.prompt) for row in project.questions.all()}
        self.offer("question", _("Question"), self.questions.items())
        self.order_fields(["question", "language"])

    @property
    def language(self) -> str:
        return self.chosen("language") or self.project.language

    @property
    def question(self) -> str:
        return self.chosen("question") or next(iter(self.questions), "")
