"""The admin's side of the API."""

from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.models.studies import Study
from evaluation.studies.jobs import start_analysis
from evaluation.studies.opening import close_study, open_study, reopen_study
from evaluation.studies.progress import tally
from evaluation.studies.records import ratings_csv
from evaluation.studies.scales import MAX_TEXT
from ml.errors import InputError
from projects.api import ProjectAPIView
from projects.jobs.api import JobSerializer
from projects.languages import validate_language


class TextsField(serializers.DictField):
    """One text in each language: `{"en": ..., "zh": ...}`."""

    child = serializers.CharField(max_length=MAX_TEXT, allow_blank=True)

    def to_internal_value(self, data: Any) -> dict[str, str]:
        texts = super().to_internal_value(data)
        for language in texts:
            validate_language(language)
        return texts


class TallySerializer(serializers.Serializer):
    clips = serializers.IntegerField()
    done = serializers.IntegerField(help_text="Sheets that count.")
    wanted = serializers.IntegerField()


class StudySerializer(serializers.ModelSerializer):
    systems = serializers.ListField(
        child=serializers.IntegerField(), source="system_ids", help_text="Their ids."
    )
    sample = serializers.IntegerField(
        write_only=True, required=False, min_value=1, help_text="How many clips; all by default."
    )
    snapshot = serializers.IntegerField(source="snapshot.number", read_only=True)
    question = TextsField(required=False)
    scale = serializers.ListField(child=TextsField(), required=False, help_text="From score 1 up.")
    progress = serializers.SerializerMethodField()

    class Meta:
        model = Study
        read_only_fields = ["id", "split", "language", "created_at", "closed_at", "analysed_at"]
        fields = [
            *read_only_fields, "name", "snapshot", "systems", "sample", "evaluators_per_clip",
            "references_shown", "each_score_once", "plain_text", "check_decoys", "check_repeats",
            "question", "scale", "progress",
        ]  # fmt: skip

    @extend_schema_field(TallySerializer)
    def get_progress(self, study: Study) -> dict[str, int]:
        return tally(study)._asdict()


class Studies(ProjectAPIView, generics.ListAPIView):
    queryset = Study.objects.none()
    serializer_class = StudySerializer

    def get_queryset(self) -> QuerySet[Study]:
        return self.actor.project.studies.defer("analysis").select_related("snapshot")

    @extend_schema(responses={201: StudySerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Opens a study. Its systems must share a snapshot, a split and a language."""
        settings = self.validated()
        wanted, clips = set(settings.pop("system_ids")), settings.pop("sample", None)
        systems = [system for system in self.actor.project.systems.all() if system.pk in wanted]
        if len(systems) < len(wanted):
            raise InputError("A study can only use this project's systems.")
        study = open_study(actor=self.actor, study=Study(**settings), systems=systems, clips=clips)
        return Response(StudySerializer(study).data, status=201)


class StudyView(ProjectAPIView):
    serializer_class = StudySerializer

    def study(self) -> Study:
        return get_object_or_404(self.actor.project.studies, pk=self.kwargs["pk"])


class StudyDetail(StudyView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        return Response(StudySerializer(self.study()).data)


class StudyClosing(StudyView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Hands out no more sheets, and starts the analysis."""
        close_study(actor=self.actor, study=(study := self.study()))
        return Response(StudySerializer(study).data)


class StudyReopening(StudyView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        reopen_study(actor=self.actor, study=(study := self.study()))
        return Response(StudySerializer(study).data)


class StudyAnalysis(StudyView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The latest analysis; 404 before the first. `all` has the keys of `earmark agreement`."""
        if not (analysis := self.study().analysis):
            raise NotFound
        return Response(analysis)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        job = start_analysis(actor=self.actor, study=self.study())
        return Response(JobSerializer(job).data, status=202)


class StudyRatings(StudyView):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        return ratings_csv(self.study())
