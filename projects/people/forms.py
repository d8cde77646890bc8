from django import forms
from django.utils.translation import gettext_lazy as _

from projects.models import Role

MAX_DAYS, MAX_USES = 365, 10_000


class InvitationForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices, initial=Role.RATER)
    days = forms.IntegerField(label=_("Days valid"), min_value=1, max_value=MAX_DAYS, initial=14)
    max_uses = forms.IntegerField(
        label=_("Number of uses"), min_value=1, max_value=MAX_USES, initial=10
    )


class MemberForm(forms.Form):
    roles = forms.MultipleChoiceField(
        label=_("Roles"), choices=Role.choices, widget=forms.CheckboxSelectMultiple
    )
    active = forms.BooleanField(
        label=_("Active"),
        help_text=_("Someone who is not active cannot open the project. Their work stays."),
        required=False,
    )
