import math
from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotation.models import Annotation, Assignment, Caption, Flag, QuestionSet, Review
from annotation.rating.checks import explain_warning
from annotation.rating.submitting import REVIEWED
from projects.languages import localized
from projects.media.api import PlaybackSerializer, playback


class SubmissionSerializer(serializers.Serializer):
    answers = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        default=dict,
        help_text="By question key. A question that is left out counts as unanswered.",
    )
    caption = serializers.CharField(allow_blank=True)
    heard = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="Whether the clip was heard to its end. A project may require it.",
    )
    saw_draft = serializers.BooleanField(
        default=True, help_text="False if the writer was never shown the assignment's draft."
    )
    seconds = serializers.FloatField(
        min_value=0,
        required=False,
        help_text="Time at work on this clip. By default, all the time since it was handed out.",
    )
    version = serializers.IntegerField(
        min_value=0,
        required=False,
        help_text="Of the annotation that is corrected, or 0 for a first. If it has changed: 409.",
    )
    questions = serializers.IntegerField(
        min_value=1,
        max_value=2**63 - 1,
        required=False,
        help_text="The id of the questions that were asked. By default, today's.",
    )

    def validate_seconds(self, seconds: float) -> float | None:
        return seconds if math.isfinite(seconds) else None


class WarningSerializer(serializers.Serializer):
    check = serializers.ChoiceField(Annotation.Warning.choices)
    message = serializers.CharField()


class QuestionShownSerializer(serializers.Serializer):
    key = serializers.CharField()
    prompt = serializers.CharField()
    hint = serializers.CharField()


class QuestionSetSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    items = QuestionShownSerializer(many=True)

    def to_representation(self, instance: QuestionSet) -> dict[str, Any]:
        labels = instance.labels
        items = [
            {"key": each["key"], "prompt": labels[each["key"]], "hint": localized(each["hint"])}
            for each in instance.questions
        ]
        return {"id": instance.pk, "items": items}


class AnnotationSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    answers = serializers.DictField(source="caption.answers", child=serializers.CharField())
    caption = serializers.CharField(source="caption.text")
    state = serializers.ChoiceField(Caption.State.choices, source="caption.state")
    state_label = serializers.SerializerMethodField()
    version = serializers.IntegerField(source="caption.version")
    questions = QuestionSetSerializer(source="caption.asked", allow_null=True)
    can_correct = serializers.SerializerMethodField()
    comment = serializers.SerializerMethodField(help_text="Why it was sent back or rejected.")
    warnings = serializers.SerializerMethodField()
    submitted_at = serializers.DateTimeField()

    def get_state_label(self, annotation: Annotation) -> str:
        caption = annotation.caption
        is_edited = caption.state == Caption.State.ACCEPTED and any(
            review.decision == Review.Decision.EDIT for review in caption.reviews.all()
        )
        return _("Edited by an admin") if is_edited else caption.get_state_display()

    def get_can_correct(self, annotation: Annotation) -> bool:
        return annotation.caption.state not in REVIEWED

    def get_comment(self, annotation: Annotation) -> str:
        if annotation.caption.state not in (Caption.State.RETURNED, Caption.State.REJECTED):
            return ""
        if annotation.is_unchanged_decoy:
            return _("This draft was another clip's, and you submitted it unchanged.")
        reviews = list(annotation.caption.reviews.all())
        return reviews[-1].comment if reviews else ""

    @extend_schema_field(WarningSerializer(many=True))
    def get_warnings(self, annotation: Annotation) -> list[dict[str, str]]:
        caption = annotation.caption
        return [
            {"check": warning, "message": explain_warning(warning, caption.project, caption.text)}
            for warning in annotation.warnings
        ]


class SubmittedSerializer(AnnotationSerializer):
    next_questions = QuestionSetSerializer(help_text="Those for the next clip.")


class CreatedSerializer(SubmittedSerializer):
    """An annotation that has just been stored, and so has no edits or reviews to count."""

    version = serializers.SerializerMethodField()  # type: ignore[assignment]

    def get_version(self, annotation: Annotation) -> int:
        return 1


class AssignmentSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(Assignment.State.choices)
    is_practice = serializers.BooleanField()
    clip = serializers.SerializerMethodField()
    draft = serializers.SerializerMethodField(help_text="A machine's caption, to be corrected.")

    def get_draft(self, assignment: Assignment) -> str | None:
        is_on = self.context["view"].actor.project.rules.show_drafts
        return (is_on and assignment.shown_draft) or None

    @extend_schema_field(PlaybackSerializer)
    def get_clip(self, assignment: Assignment) -> dict[str, Any]:
        return playback(self.context["request"], self.context["view"].actor, assignment.clip)


class WorkSerializer(AssignmentSerializer):
    annotation = AnnotationSerializer(allow_null=True)


class RaterFlagSerializer(serializers.Serializer):
    reason = serializers.ChoiceField(Flag.Reason.choices)
    note = serializers.CharField(allow_blank=True, default="", max_length=1000)


class RaterProgressSerializer(serializers.Serializer):
    done = serializers.IntegerField()
    left = serializers.IntegerField(help_text="Counted no further than 10,001.")
    seconds_per_clip = serializers.FloatField(allow_null=True)
    is_practice = serializers.BooleanField()
    has_failed = serializers.BooleanField(help_text="The practice round.")
    has_just_passed = serializers.BooleanField(help_text="True until their first real caption.")
    sent_back = serializers.ListField(child=serializers.IntegerField())
    summary = serializers.CharField()
    closing = serializers.CharField()
    completion_code = serializers.CharField()
    completion_url = serializers.CharField()
    questions = QuestionSetSerializer()


class OpenAndAheadSerializer(serializers.Serializer):
    open = AssignmentSerializer(allow_null=True)
    ahead = AssignmentSerializer(allow_null=True)
    standing = RaterProgressSerializer()


class ConsentSerializer(serializers.Serializer):
    text = serializers.DictField(child=serializers.CharField(), help_text="By language.")
    is_needed = serializers.BooleanField()
