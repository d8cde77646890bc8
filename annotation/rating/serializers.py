import math
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotation.models import Annotation, Assignment, Caption, Flag
from annotation.rating.checks import explain_warning
from annotation.rating.submitting import REVIEWED
from projects.media.api import PlaybackSerializer, playback


class SubmissionSerializer(serializers.Serializer):
    answers = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        default=dict,
        help_text="By question key. A question that is left out counts as unanswered.",
    )
    caption = serializers.CharField(allow_blank=True)
    heard = serializers.BooleanField(
        default=False, help_text="Whether the clip was heard to its end. A project may require it."
    )
    seconds = serializers.FloatField(
        min_value=0,
        required=False,
        help_text="Time at work on this clip. By default, all the time since it was handed out.",
    )

    def validate_seconds(self, seconds: float) -> float | None:
        return seconds if math.isfinite(seconds) else None


class WarningSerializer(serializers.Serializer):
    check = serializers.ChoiceField(Annotation.Warning.choices)
    message = serializers.CharField()


class AnnotationSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    answers = serializers.DictField(source="caption.answers", child=serializers.CharField())
    caption = serializers.CharField(source="caption.text")
    state = serializers.ChoiceField(Caption.State.choices, source="caption.state")
    state_label = serializers.CharField(source="caption.get_state_display")
    can_correct = serializers.SerializerMethodField()
    comment = serializers.SerializerMethodField(help_text="Why it was sent back or rejected.")
    warnings = serializers.SerializerMethodField()
    submitted_at = serializers.DateTimeField()

    def get_can_correct(self, annotation: Annotation) -> bool:
        return annotation.caption.state not in REVIEWED

    def get_comment(self, annotation: Annotation) -> str:
        if annotation.caption.state not in (Caption.State.RETURNED, Caption.State.REJECTED):
            return ""
        reviews = list(annotation.caption.reviews.all())
        return reviews[-1].comment if reviews else ""

    @extend_schema_field(WarningSerializer(many=True))
    def get_warnings(self, annotation: Annotation) -> list[dict[str, str]]:
        caption = annotation.caption
        return [
            {"check": warning, "message": explain_warning(warning, caption.project, caption.text)}
            for warning in annotation.warnings
        ]


class AssignmentSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(Assignment.State.choices)
    is_practice = serializers.BooleanField()
    clip = serializers.SerializerMethodField()

    @extend_schema_field(PlaybackSerializer)
    def get_clip(self, assignment: Assignment) -> dict[str, Any]:
        return playback(self.context["request"], self.context["view"].actor, assignment.clip)


class WorkSerializer(AssignmentSerializer):
    annotation = AnnotationSerializer(allow_null=True)


class RaterFlagSerializer(serializers.Serializer):
    reason = serializers.ChoiceField(Flag.Reason.choices)
    note = serializers.CharField(allow_blank=True, default="", max_length=1000)


class StandingSerializer(serializers.Serializer):
    done = serializers.IntegerField()
    left = serializers.IntegerField(help_text="Counted no further than 10,001.")
    seconds_per_clip = serializers.FloatField(allow_null=True)
    is_practice = serializers.BooleanField()
    sent_back = serializers.ListField(child=serializers.IntegerField())
    summary = serializers.CharField()
    closing = serializers.CharField()
    completion_code = serializers.CharField()
    completion_url = serializers.CharField()


class DeskSerializer(serializers.Serializer):
    open = AssignmentSerializer(allow_null=True)
    ahead = AssignmentSerializer(allow_null=True)
    standing = StandingSerializer()


class ConsentSerializer(serializers.Serializer):
    text = serializers.DictField(child=serializers.CharField(), help_text="By language.")
    is_needed = serializers.BooleanField()
