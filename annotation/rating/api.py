"""A rater's routes. The rater's page uses no others."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.crowds.participants import record_activity
from annotation.models import Annotation, Assignment, QuestionSet
from annotation.questions import questions_to_ask
from annotation.rating import serializers
from annotation.rating.assigning import assignment_ahead, next_assignment, skip_assignment
from annotation.rating.eligibility import give_consent, needs_consent
from annotation.rating.flags import flag_clip
from annotation.rating.progress import progress_of
from annotation.rating.submitting import submit_annotation
from projects.api import ProjectAPIView
from projects.models import Role

_NEXT_ASSIGNMENT = {
    200: serializers.AssignmentSerializer,
    204: OpenApiResponse(description="None left."),
}
# By status. They are made once, since copying their fields takes 1 ms of every submit.
_ANNOTATION = {200: serializers.SubmittedSerializer(), 201: serializers.CreatedSerializer()}


class RaterView(ProjectAPIView):
    roles = (Role.RATER,)
    queryset = Assignment.objects.none()
    serializer_class: type = serializers.WorkSerializer

    def assignment(self) -> Assignment:
        return get_object_or_404(self.actor.assignments, pk=self.kwargs["pk"])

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
        return Response(serializers.AssignmentSerializer(assignment, context=context).data)


class OpenAndAhead(RaterView):
    serializer_class = serializers.OpenAndAheadSerializer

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
    serializer_class = serializers.SubmissionSerializer

    @extend_schema(responses=serializers.SubmittedSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        annotation = get_object_or_404(Annotation, assignment=self.assignment())
        return self._answer(annotation, questions_to_ask(self.actor.project), 200)

    @extend_schema(responses=dict.fromkeys([200, 201], serializers.SubmittedSerializer))
    def put(self, request: Request, **kwargs: Any) -> Response:
        """Stores the annotation. The same request again stores nothing; another corrects it."""
        assignment, to_ask = self.assignment(), questions_to_ask(self.actor.project)
        annotation, created = submit_annotation(
            actor=self.actor, assignment=assignment, to_ask=to_ask, **self.validated()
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
    serializer_class = serializers.RaterFlagSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Reports the clip to the admins, and skips it. A private one is withdrawn at once."""
        flag_clip(actor=self.actor, clip=self.assignment().clip, **self.validated())
        return Response(status=204)


class Progress(RaterView):
    serializer_class = serializers.RaterProgressSerializer

    def get(self, request: Request, **kwargs: Any) -> Response:
        """The rater's own progress and pace, and the captions that were sent back to them."""
        return Response(self.get_serializer(progress_of(self.actor)).data)


class Questions(RaterView, generics.RetrieveAPIView):
    """A set of questions that the project asks or has asked, in the reader's language."""

    queryset = QuestionSet.objects.all()  # type: ignore[assignment]
    serializer_class = serializers.QuestionSetSerializer


class Consent(ProjectAPIView):
    roles = (Role.RATER, Role.EVALUATOR)
    serializer_class = serializers.ConsentSerializer

    def get(self, request: Request, **kwargs: Any) -> Response:
        """The project's consent text, and whether the member has yet to agree to it."""
        text = self.actor.project.rules.consent
        return Response({"text": text, "is_needed": needs_consent(self.actor)})

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Agrees to the consent text."""
        give_consent(actor=self.actor)
        return Response(status=204)
