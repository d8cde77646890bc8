"""A rater's routes. The rater's page uses no others."""

import math
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.crowds.participants import record_activity
from annotation.events import Events, events_field
from annotation.models import Annotation, Assignment, Caption, Flag, QuestionSet, Review
from annotation.questions import questions_to_ask
from annotation.rating.assigning import assignment_ahead, next_assignment, skip_assignment
from annotation.rating.checks import explain_warning
from annotation.rating.eligibility import give_consent, needs_consent
from annotation.rating.flags import flag_clip
from annotation.rating.progress import progress_of
from annotation.rating.submitting import REVIEWED, submit_annotation
from projects.api import ProjectAPIView
from projects.languages import localized
from projects.media.api import PlaybackSerializer, playback
from projects.models import Role
from projects.queries import compiled_once


class SubmissionSerializer(serializers.Serializer):
    answers = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        default=dict,
        help_text="By question key. A question that is left out counts as unanswered.",
    )
    caption = serializers.CharField(allow_blank=True)
    events = events_field(
        required=False, help_text="In a timed project. A correction without them keeps them."
    )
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
    events = serializers.SerializerMethodField()
    state = serializers.ChoiceField(Caption.State.choices, source="caption.state")
    state_label = serializers.SerializerMethodField()
    version = serializers.IntegerField(source="caption.version")
    questions = QuestionSetSerializer(source="caption.asked", allow_null=True)
    can_correct = serializers.SerializerMethodField()
    comment = serializers.SerializerMethodField(help_text="Why it was sent back or rejected.")
    warnings = serializers.SerializerMethodField()
    submitted_at = serializers.DateTimeField()

    @extend_schema_field(events_field())
    def get_events(self, annotation: Annotation) -> Events:
        return annotation.caption.events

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
        return [
            {"check": warning, "message": explain_warning(warning, annotation.caption)}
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
    draft_events = serializers.SerializerMethodField(help_text="A machine's events, likewise.")

    def get_draft(self, assignment: Assignment) -> str | None:
        is_on = self.context["view"].actor.project.rules.show_drafts
        return (is_on and assignment.shown_draft) or None

    @extend_schema_field(events_field())
    def get_draft_events(self, assignment: Assignment) -> Events:
        is_on = self.context["view"].actor.project.rules.show_drafts
        return assignment.shown_events if is_on else []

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


_NEXT_ASSIGNMENT = {
    200: AssignmentSerializer,
    204: OpenApiResponse(description="None left."),
}
# These are made once, since copying a serializer's fields takes up to 1 ms of every submit.
_SUBMISSION = SubmissionSerializer()
_ANNOTATION = {200: SubmittedSerializer(), 201: CreatedSerializer()}  # By status.


@compiled_once
def _own_assignment(member_id: int, pk: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(member=member_id, pk=pk)


class RaterView(ProjectAPIView):
    roles = (Role.RATER,)
    queryset = Assignment.objects.none()
    serializer_class: type = WorkSerializer

    def assignment(self) -> Assignment:
        if not (found := _own_assignment(self.actor.pk, self.kwargs["pk"])):
            raise Http404
        found[0].member = self.actor
        return found[0]

    def open_assignment(self) -> Assignment | None:
        assignment = next_assignment(actor=self.actor)
        if self.actor.rater.quota is not None:  # The row is loaded, so others pay no query.
            record_activity(self.actor, Role.RATER, has_work=assignment is not None)
        return assignment


class Assignments(RaterView, generics.ListAPIView):
    """What the rater has submitted, latest first."""

    def get_queryset(self) -> QuerySet[Assignment]:
        return (
            self.actor.assignments.audible()
            .filter(annotation__isnull=False)
            .select_related("clip", "annotation__caption__asked")
            .prefetch_related("annotation__caption__reviews", "annotation__caption__revisions")
            .order_by("-id")
        )

    @extend_schema(request=None, responses=_NEXT_ASSIGNMENT)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """The rater's open assignment, or a new one."""
        if (assignment := self.open_assignment()) is None:
            return Response(status=204)
        context = self.get_serializer_context()
        return Response(AssignmentSerializer(assignment, context=context).data)


class OpenAndAhead(RaterView):
    serializer_class = OpenAndAheadSerializer

    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """All that a page needs between clips. It holds the one ahead, to be loaded meanwhile."""
        opened = self.open_assignment()
        ahead = opened and assignment_ahead(actor=self.actor)
        answer = {"open": opened, "ahead": ahead, "standing": progress_of(self.actor)}
        return Response(self.get_serializer(answer).data)


class AssignmentDetail(RaterView, generics.RetrieveAPIView):
    """One of the rater's assignments, with their annotation if they have submitted one."""

    def get_queryset(self) -> QuerySet[Assignment]:
        return self.actor.assignments.audible().select_related("clip", "annotation__caption")


class AssignmentAnnotation(RaterView):
    """The rater's annotation for one assignment."""

    serializer_class = SubmissionSerializer

    @extend_schema(responses=SubmittedSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        annotation = get_object_or_404(Annotation, assignment=self.assignment())
        return self._answer(annotation, questions_to_ask(self.actor.project), 200)

    @extend_schema(responses=dict.fromkeys([200, 201], SubmittedSerializer))
    def put(self, request: Request, **kwargs: Any) -> Response:
        """Stores the annotation. The same request again stores nothing; another corrects it."""
        assignment, to_ask = self.assignment(), questions_to_ask(self.actor.project)
        body = _SUBMISSION.run_validation(request.data)
        annotation, created = submit_annotation(
            actor=self.actor, assignment=assignment, to_ask=to_ask, **body
        )
        return self._answer(annotation, to_ask, 201 if created else 200)

    def _answer(self, annotation: Annotation, to_ask: QuestionSet, status: int) -> Response:
        annotation.next_questions = to_ask  # type: ignore[attr-defined]
        return Response(_ANNOTATION[status].to_representation(annotation), status)


class AssignmentSkip(RaterView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Leaves the clip to another rater."""
        skip_assignment(actor=self.actor, assignment=self.assignment())
        return Response(status=204)


class AssignmentFlag(RaterView):
    serializer_class = RaterFlagSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Reports the clip to the admins, and skips it. A private one is withdrawn at once."""
        flag_clip(actor=self.actor, clip=self.assignment().clip, **self.validated())
        return Response(status=204)


class OwnProgress(RaterView):
    serializer_class = RaterProgressSerializer

    def get(self, request: Request, **kwargs: Any) -> Response:
        """The rater's own progress and pace, and the captions that were sent back to them."""
        return Response(self.get_serializer(progress_of(self.actor)).data)


class OneQuestionSet(RaterView, generics.RetrieveAPIView):
    """A set of questions that the project asks or has asked, in the reader's language."""

    queryset = QuestionSet.objects.all()  # type: ignore[assignment]
    serializer_class = QuestionSetSerializer


class Consent(ProjectAPIView):
    roles = (Role.RATER, Role.EVALUATOR)
    serializer_class = ConsentSerializer

    def get(self, request: Request, **kwargs: Any) -> Response:
        """The project's consent text, and whether the member has yet to agree to it."""
        text = self.actor.project.rules.consent
        return Response({"text": text, "is_needed": needs_consent(self.actor)})

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Agrees to the consent text."""
        give_consent(actor=self.actor)
        return Response(status=204)
