from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.drafts.actions import RULES
from annotation.models import RatingRules
from captioning.captioners.forms import CaptionerForm
from captioning.uploads import CaptionsUploadForm
from earmark.errors import InputError
from earmark.files.label_rows import MAX_DRAFTER_LENGTH
from earmark.text.shares import parse_share, share_text
from projects.errors import explain
from projects.models import Project


def _scope_fields(project: Project) -> dict[str, forms.Field]:
    """The arguments of `clips_to_draft` that this project gives a choice of."""
    fields: dict[str, forms.Field] = {}
    if splits := project.split_names:
        fields["splits"] = forms.MultipleChoiceField(
            label=_("Splits"),
            help_text=_("Tick none to take all of them."),
            choices=[(split, split) for split in splits],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
    if project.rules.has_first_clips:
        fields["only_first"] = forms.BooleanField(
            label=_("Only the clips that are put first"), initial=True, required=False
        )
    return fields


def scope_of(form: forms.Form) -> dict[str, Any]:
    return {
        key: value for key, value in form.cleaned_data.items() if key in ("splits", "only_first")
    }


class DraftByCaptionerForm(CaptionerForm):
    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        self.fields |= _scope_fields(project)


class DraftFileForm(CaptionsUploadForm):
    file = forms.FileField(
        label=_("File"),
        help_text=_("A table with the columns file_name and caption, or any other label file."),
    )
    name = forms.CharField(
        label=_("Drafted by"),
        help_text=_("The captioner that wrote them. By default, the file's name."),
        max_length=MAX_DRAFTER_LENGTH,
        required=False,
    )

    def __init__(self, project: Project, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, auto_id="upload_%s", folder=project.folder)
        self.fields |= _scope_fields(project)


class ShareField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return share_text(value) if isinstance(value, float) else value

    def to_python(self, value: Any) -> Any:
        try:
            return parse_share(value or "")
        except InputError as error:
            raise forms.ValidationError(explain(error)) from error


class DraftRulesForm(forms.ModelForm):
    blind_share = ShareField(
        label=_("Share of slots that stay blind"),
        help_text=_(
            "Such as 1/3 or 25%. These raters never get the draft, so that you can tell what "
            "drafts do, and score their captioner fairly."
        ),
    )

    class Meta:
        model = RatingRules
        fields = RULES
        help_texts = {
            "use_decoys": _(
                "A rater who submits such a decoy unchanged is marked. No caption that began as "
                "one is kept."
            ),
            "ask_questions": _("This applies to all clips, with a draft or without."),
        }

    def __init__(self, project: Project, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, instance=project.rules)
        if not project.drafts.exists():
            del self.fields["show_drafts"]
