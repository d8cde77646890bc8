"""The list of whom to pay: a row for every participant of a link."""

from django.db.models import QuerySet
from rest_framework import serializers

from annotation.crowds.places import record_dropouts
from annotation.models import CrowdLink, Participant


class ParticipantSerializer(serializers.ModelSerializer):
    """A row, in the API and in the CSV file."""

    pseudonym = serializers.CharField(source="member.pseudonym")
    code_given = serializers.CharField(help_text="The completion code that they were given.")
    minutes = serializers.FloatField(help_text="From their arrival to their last activity.")

    class Meta:
        model = Participant
        fields = [
            "prolific_id", "session_id", "study_id", "pseudonym", "outcome", "code_given", "done",
            "minutes", "created_at", "finished_at",
        ]  # fmt: skip


def participants_of(link: CrowdLink) -> QuerySet[Participant]:
    """In order of arrival, with outcomes that are up to date."""
    record_dropouts(link.project)
    return link.participants.select_related("member").order_by("id")


def ids_to_pay(link: CrowdLink) -> dict[Participant.Outcome, str]:
    """The Prolific ids of those who were given either code, a line for each batch."""
    known = link.participants.exclude(prolific_id="").exclude(code_given="").order_by("id")
    return {
        outcome: "\n".join(known.filter(outcome=outcome).values_list("prolific_id", flat=True))
        for outcome in (Participant.Outcome.FINISHED, Participant.Outcome.SCREENED_OUT)
    }
