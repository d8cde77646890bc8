from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from captioning.uploads import CaptionsUploadForm
from earmark.metrics.judge import judge_notices
from earmark.metrics.registry import REGISTRY, label_of
from evaluation.models import Leaderboard
from evaluation.scoring.clips import Order
from projects.errors import explain
from projects.languages import language_name
from projects.models import Project

METRIC_CHOICES = [(name, metric.label) for name, metric in REGISTRY.items()]


class SnapshotPartForm(forms.Form):
    """Offers the splits and languages of all snapshots; the action checks the chosen one's."""

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        snapshots = project.snapshots.all()
        self.splits = [(name, name) for name in sorted({n for s in snapshots for n in s.splits})]
        self.has_drafts = any(snapshot.drafted_captions for snapshot in snapshots)
        languages = sorted({code for snapshot in snapshots for code in snapshot.languages})
        self.fields["snapshot"] = forms.ModelChoiceField(
            snapshots, label=_("Snapshot"), to_field_name="number", empty_label=None
        )
        if len(languages) > 1:
            self.fields["language"] = forms.ChoiceField(
                label=_("Language"),
                choices=[(code, language_name(code)) for code in languages],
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

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, folder=project.folder, **kwargs)
        self.fields["split"] = forms.ChoiceField(
            label=_("Split"),
            choices=[("", _("The one that the file's clips are in")), *self.splits],
            required=False,
        )

    def clean(self) -> dict[str, Any]:
        columns = [f"{heading}={role}" for heading, role in self.answers.mapping.items()]
        return self.cleaned_data | {"columns": columns, "where": self.answers.where}


class SettingsForm(SnapshotPartForm):
    protocol = forms.ChoiceField(label=_("Protocol"), choices=Leaderboard.Protocol)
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
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["split"] = forms.ChoiceField(label=_("Split to score"), choices=self.splits)
        self.fields["train_split"] = forms.ChoiceField(
            label=_("Split to choose the deaf baseline on"),
            choices=[*self.splits, ("", _("The split to score: other clips' references"))],
            required=False,
        )
        if not self.has_drafts:
            del self.fields["references"]
        self.order_fields(["snapshot", "language", "split", "train_split"])
        labels = dict(METRIC_CHOICES)
        notices = {name: f"{labels[name]}: {explain(text)}" for name, text in judge_notices(labels)}
        metrics: Any = self.fields["metrics"]
        metrics.choices = labels | notices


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
