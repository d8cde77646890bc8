from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.crowds.links import MAX_BATCH, MAX_BATCHES_PER_PERSON, MAX_PARTICIPANTS
from annotation.models import CrowdLink

PROLIFIC_ID = r"^[A-Za-z0-9_-]{1,64}\Z"


class ArrivalForm(forms.Form):
    PROLIFIC_PID = forms.RegexField(PROLIFIC_ID, strip=True)
    STUDY_ID = forms.RegexField(PROLIFIC_ID, strip=True, required=False)
    SESSION_ID = forms.RegexField(PROLIFIC_ID, strip=True, required=False)


class LinkChangeForm(forms.ModelForm):
    max_participants = forms.IntegerField(
        label=_("Most participants"), initial=100, min_value=1, max_value=MAX_PARTICIPANTS
    )
    batches_per_person = forms.IntegerField(
        label=_("Batches for each person"),
        initial=1,
        min_value=1,
        max_value=MAX_BATCHES_PER_PERSON,
        required=False,
    )

    class Meta:
        model = CrowdLink
        fields = ["screen_out_code", "max_participants", "batches_per_person"]

    def __init__(self, data: Any, *, requires_headphones: bool, **options: Any) -> None:
        super().__init__(data, **options)
        if requires_headphones:
            self.fields["screen_out_code"].required = True
        else:
            del self.fields["screen_out_code"]

    def clean_batches_per_person(self) -> int:
        return self.cleaned_data["batches_per_person"] or 1


class NewLinkForm(LinkChangeForm):
    batch_size = forms.IntegerField(
        label=_("Clips for each participant"), initial=20, min_value=1, max_value=MAX_BATCH
    )

    class Meta(LinkChangeForm.Meta):
        fields = [
            "name",
            "completion_code",
            "screen_out_code",
            "batch_size",
            "max_participants",
            "batches_per_person",
        ]
