from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.rating.eligibility import require_consent
from annotation.supervision.parameters import IdField
from evaluation.models import PracticeSheet
from evaluation.practice.actions import (
    MAX_EXPLANATION,
    add_practice_sheet,
    answer_practice,
    explain_practice_sheet,
    feedback_on,
    practice_left,
    set_expected_answer,
    shown_texts,
    shown_timelines,
    skip_practice,
)
from evaluation.recruiting.batches import open_studies_for
from evaluation.studies.api import InStudyView
from evaluation.studies.evaluator_api import (
    SheetContentSerializer,
    SheetSkipSerializer,
    sheet_content,
)
from projects.api import ProjectAPIView, TextsField
from projects.deletion import delete
from projects.models import Role


class PracticeSheetSerializer(serializers.ModelSerializer):
    clip = IdField(source="clip_id")
    captions = serializers.ListField(child=serializers.CharField())
    explanation = TextsField(max_length=MAX_EXPLANATION, default=dict)

    class Meta:
        model = PracticeSheet
        fields = ["id", "clip", "captions", "explanation", "expected"]
        read_only_fields = ["expected"]


class PracticeChangeSerializer(PracticeSheetSerializer):
    clip = IdField(source="clip_id", read_only=True)
    captions = serializers.ListField(child=serializers.CharField(), read_only=True)


class ShownPracticeSerializer(SheetContentSerializer):
    done = serializers.IntegerField(help_text="Practice sheets before this one.")
    count = serializers.IntegerField()
    skip_url = serializers.CharField()


class ExpectedSerializer(SheetContentSerializer):
    scores = serializers.DictField(help_text="The admin's answer so far.")
    version = serializers.CharField()


class PracticeScoresSerializer(serializers.Serializer):
    scores = serializers.DictField(help_text="By caption id, as for any sheet of the study.")


class ExpectedScoresSerializer(PracticeScoresSerializer):
    version = serializers.CharField(required=False, help_text="If the answer has changed: 409.")


class CaptionFeedbackSerializer(serializers.Serializer):
    text = serializers.CharField()
    given = serializers.CharField()
    expected = serializers.CharField()


class FeedbackSerializer(serializers.Serializer):
    agrees = serializers.BooleanField()
    captions = CaptionFeedbackSerializer(many=True)
    explanation = serializers.CharField()


class PracticeView(ProjectAPIView):
    queryset = PracticeSheet.objects.all()
    project_field = "study__project"

    def url(self, route: str, sheet: PracticeSheet) -> str:
        return reverse(route, args=[self.actor.project.slug, sheet.pk])

    def content(self, sheet: PracticeSheet, ratings_route: str) -> dict[str, Any]:
        texts, timelines = shown_texts(sheet), shown_timelines(sheet)
        content = sheet_content(self, sheet.study, sheet.clip, texts, sheet.sounds, timelines)
        return {"id": sheet.pk, **content, "ratings_url": self.url(ratings_route, sheet)}


class PracticeSheets(InStudyView, PracticeView, generics.ListCreateAPIView):
    """A study's practice sheets. Evaluators get one once its `expected` answer is set."""

    serializer_class = PracticeSheetSerializer

    def get_queryset(self) -> QuerySet[PracticeSheet]:
        return self.study.practice_sheets.all()

    def perform_create(self, serializer: Any) -> None:
        given = dict(serializer.validated_data)
        clip = get_object_or_404(self.actor.project.clips, pk=given.pop("clip_id"))
        serializer.instance = add_practice_sheet(
            actor=self.actor, study=self.study, clip=clip, **given
        )


class OnePracticeSheet(PracticeView, generics.RetrieveUpdateDestroyAPIView):
    """One practice sheet. Its explanation can be changed."""

    http_method_names = ["get", "patch", "delete", "head", "options"]
    serializer_class = PracticeChangeSerializer

    def perform_update(self, serializer: Any) -> None:
        if changes := serializer.validated_data:
            explain_practice_sheet(actor=self.actor, sheet=serializer.instance, **changes)

    def perform_destroy(self, instance: PracticeSheet) -> None:
        delete(self.actor, instance, name=str(instance))


class Expected(PracticeView):
    serializer_class = ExpectedScoresSerializer

    @extend_schema(responses=ExpectedSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The sheet as evaluators see it, with the admin's answer."""
        sheet = self.get_object()
        stored = {"scores": sheet.expected, "version": sheet.version}
        return Response(self.content(sheet, "api:practice-expected") | stored)

    @extend_schema(responses=FeedbackSerializer)
    def put(self, request: Request, **kwargs: Any) -> Response:
        """Sets the admin's answer."""
        sheet = self.get_object()
        set_expected_answer(actor=self.actor, sheet=sheet, **self.validated())
        return Response(FeedbackSerializer(feedback_on(sheet, sheet.expected)).data)


class PractisingView(PracticeView):
    """The evaluator's side. The admin's answer is sent only in reply to theirs."""

    roles = (Role.EVALUATOR,)

    def get_queryset(self) -> QuerySet[PracticeSheet]:
        return PracticeSheet.objects.offered().filter(study__in=open_studies_for(self.actor))


class NextPractice(InStudyView, PractisingView):
    @extend_schema(responses={200: ShownPracticeSerializer, 204: None})
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The evaluator's next practice sheet of the study; 204 when none is left."""
        require_consent(self.actor)
        left = list(practice_left(self.actor, self.study).filter(pk__in=self.get_queryset()))
        if not left:
            return Response(status=204)
        count = self.study.practice_sheets.offered().count()
        skip_url = self.url("api:practice-skip", left[0])
        own = {"done": count - len(left), "count": count, "skip_url": skip_url}
        return Response(self.content(left[0], "api:practice-ratings") | own)


class PracticeRatings(PractisingView):
    serializer_class = PracticeScoresSerializer

    @extend_schema(responses=FeedbackSerializer)
    def put(self, request: Request, **kwargs: Any) -> Response:
        """Answers a practice sheet, and gets the admin's answer and explanation."""
        feedback = answer_practice(actor=self.actor, sheet=self.get_object(), **self.validated())
        return Response(FeedbackSerializer(feedback).data)


class PracticeSkip(PractisingView):
    serializer_class = SheetSkipSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Leaves the sheet out. `flag` tells the admins what is wrong with its clip."""
        skip_practice(actor=self.actor, sheet=self.get_object(), **self.validated())
        return Response(status=204)
