from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.dataset.selection import languages_of
from captioning.models import Snapshot
from captioning.uploads import CaptionsUploadForm
from earmark.metrics.judge import judge_notices
from earmark.metrics.registry import REGISTRY, TIMED_METRICS, label_of
from evaluation.models import Leaderboard
from evaluation.scoring.clips import Order
from projects.errors import explain
from projects.languages import language_name
from projects.models import Member, Project

METRIC_CHOICES = [(name, metric.label) for name, metric in REGISTRY.items()]


class SnapshotPartForm(forms.Form):
    """Offers the current data, and any snapshots. The action checks the split and the language."""

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        snapshots = project.snapshots.all()
        self.splits = [(name, name) for name in sorted({n for s in snapshots for n in s.splits})]
        languages = {*languages_of(project), *project.systems.values_list("language", flat=True)}
        if snapshots:
            self.fields["snapshot"] = forms.ModelChoiceField(
                snapshots,
                label=_("Data"),
                to_field_name="number",
                empty_label=_("Current data"),
                required=False,
            )
        if len(languages) > 1:
            self.fields["language"] = forms.ChoiceField(
                label=_("Language"),
                choices=[(code, language_name(code)) for code in sorted(languages)],
                initial=project.language,
            )


class UploadForm(SnapshotPartForm, CaptionsUploadForm):
    file = forms.FileField(
        label=_("File of captions"),
        help_text=_(
            "One row for each clip, with the columns file_name and caption_predicted. "
            "Further columns of numbers are read as other tools' scores."
        ),
    )
    name = forms.CharField(
        label=_("Name"),
        help_text=_("Leave it empty for the file's."),
        max_length=200,
        required=False,
    )

    def __init__(self, actor: Member, *args: Any, **kwargs: Any) -> None:
        super().__init__(actor.project, *args, actor=actor, **kwargs)
        if self.splits:
            self.fields["split"] = forms.ChoiceField(
                label=_("Split"),
                choices=[("", _("The one that the file's clips are in")), *self.splits],
                required=False,
            )

    def clean(self) -> dict[str, Any]:
        columns = [f"{heading}={role}" for heading, role in self.answers.mapping.items()]
        return self.cleaned_data | {"columns": columns, "where": self.answers.where}


def _timed_fields() -> dict[str, forms.Field]:
    matches = {
        "semantic": _("By meaning"),
        "words": _("By shared words"),
        "exact": _("Only if they are equal"),
    }
    return {
        "match": forms.ChoiceField(
            label=_("Events' sentences match"), choices=matches, required=False
        ),
        "collar": forms.FloatField(
            label=_("Seconds by which a boundary may be off"), min_value=0, required=False
        ),
        "segment": forms.FloatField(label=_("Seconds in a segment"), min_value=0, required=False),
    }


class SettingsForm(SnapshotPartForm):
    protocol = forms.ChoiceField(
        label=_("Protocol"),
        choices=[("", _("Whichever suits the references")), *Leaderboard.Protocol.choices],
        required=False,
    )
    tokenizer = forms.ChoiceField(label=_("Cut captions into"), choices=Leaderboard.Tokenizer)
    clips = forms.ChoiceField(label=_("Clips"), choices=Leaderboard.Clips, required=False)
    references = forms.ChoiceField(
        label=_("References"), choices=Leaderboard.References, required=False
    )
    metrics = forms.MultipleChoiceField(
        label=_("Metrics"),
        help_text=_(
            "Semantic's model downloads on first use. METEOR to FENSE are for English, "
            "and need extra programs."
        ),
        choices=METRIC_CHOICES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(
        self, project: Project, frozen: Snapshot | None, *args: Any, **kwargs: Any
    ) -> None:
        """`frozen` is what the leaderboard that is being scored again froze for itself."""
        super().__init__(project, *args, **kwargs)
        self.frozen = frozen
        if project.is_timed:
            self.fields |= _timed_fields()
        if frozen:
            self.fields.pop("snapshot", None)
            self.fields.pop("language", None)
            self.fields["is_renewed"] = forms.BooleanField(
                label=_("Take today's clips and references, on a new leaderboard"), required=False
            )
        elif self.splits:
            self.fields["split"] = forms.ChoiceField(
                label=_("Split to score"),
                choices=[*self.splits, ("", _("The newest system's clips"))],
                required=False,
            )
            self.fields["train_split"] = forms.ChoiceField(
                label=_("Split to choose the deaf baseline on"),
                choices=[*self.splits, ("", _("The split to score: other clips' references"))],
                required=False,
            )
        if "split" not in self.fields:
            del self.fields["clips"]
        snapshots = Snapshot.with_unnumbered.filter(project=project)
        has_drafts = any(snapshots.values_list("drafted_captions", flat=True))
        if not has_drafts and not project.drafts.exists():
            del self.fields["references"]
        self.order_fields(["is_renewed", "snapshot", "language", "split", "train_split"])
        labels = {k: v for k, v in METRIC_CHOICES if project.is_timed or k not in TIMED_METRICS}
        notices = {name: f"{labels[name]}: {explain(text)}" for name, text in judge_notices(labels)}
        metrics: Any = self.fields["metrics"]
        metrics.choices = labels | notices

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.frozen:
            given["snapshot"] = None if given.pop("is_renewed") else self.frozen
            given["language"] = self.frozen.languages[0]
        if not given.get("snapshot"):
            given.pop("train_split", None)
        return given


class ClipOrderForm(forms.Form):
    order = forms.ChoiceField(label=_("Sort"), choices=Order, required=False)

    def __init__(self, columns: list[str], systems: list[str], *args: Any) -> None:
        super().__init__(*args)
        self.fields["metric"] = forms.ChoiceField(
            label=_("Metric"), choices=[(each, label_of(each)) for each in columns], required=False
        )
        if len(systems) > 1:
            self.fields["system"] = forms.ChoiceField(
                label=_("Sort by the scores of"),
                choices=[("", _("All systems")), *((name, name) for name in systems)],
                required=False,
            )
