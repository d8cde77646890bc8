"""The admin's side of the API."""

from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from earmark.errors import InputError
from evaluation.models import Study
from evaluation.studies.jobs import start_analysis
from evaluation.studies.kinds import KINDS
from evaluation.studies.kinds.base import MAX_CRITERIA, MAX_TEXT
from evaluation.studies.kinds.scale import SCALE_PRESETS
from evaluation.studies.lifecycle import close_study, open_study, reopen_study
from evaluation.studies.progress import departures, is_provisional, tally, was_stopped
from evaluation.studies.records import ratings_csv
from evaluation.studies.report import current_analysis
from projects.api import ProjectAPIView, TextsField, returns_file
from projects.jobs.api import JobSerializer


class TallySerializer(serializers.Serializer):
    clips = serializers.IntegerField()
    done = serializers.IntegerField(help_text="Sheets that count.")
    wanted = serializers.IntegerField()


class CriterionSerializer(serializers.Serializer):
    key = serializers.SlugField(
        max_length=MAX_TEXT, allow_unicode=True, allow_blank=True, default=""
    )
    name = TextsField(max_length=MAX_TEXT, default=dict)
    question = TextsField(max_length=MAX_TEXT)
    lowest = serializers.IntegerField(default=1, help_text="0 or 1.")
    labels = serializers.ListField(
        child=TextsField(max_length=MAX_TEXT), default=list, help_text="From `lowest` up."
    )


class StudySerializer(serializers.ModelSerializer):
    kind = serializers.ChoiceField(list(KINDS), required=False)
    preset = serializers.ChoiceField(
        list(SCALE_PRESETS), write_only=True, required=False, help_text="In place of `criteria`."
    )
    criteria = serializers.ListField(
        child=CriterionSerializer(), max_length=MAX_CRITERIA, required=False
    )
    systems = serializers.ListField(
        child=serializers.IntegerField(), source="system_ids", help_text="Their ids."
    )
    sample = serializers.IntegerField(
        write_only=True, required=False, min_value=1, help_text="How many clips; all by default."
    )
    snapshot = serializers.IntegerField(source="snapshot.number", read_only=True, allow_null=True)
    question = TextsField(max_length=MAX_TEXT, required=False, help_text="The first criterion's.")
    scale = serializers.ListField(
        child=TextsField(max_length=MAX_TEXT), required=False, help_text="Its labels."
    )
    progress = serializers.SerializerMethodField()
    was_stopped = serializers.SerializerMethodField(help_text="Closed by its stopping rule.")

    class Meta:
        model = Study
        read_only_fields = ["id", "split", "language", "created_at", "closed_at", "analysed_at"]
        fields = [
            *read_only_fields, "name", "snapshot", "systems", "sample", "evaluators_per_clip",
            "references_shown", "each_score_once", "plain_text", "check_decoys", "check_repeats",
            "question", "scale", "progress", "kind", "preset", "criteria", "stops_early",
            "was_stopped", "require_headphones",
        ]  # fmt: skip

    @extend_schema_field(TallySerializer)
    def get_progress(self, study: Study) -> dict[str, int]:
        return tally(study)._asdict()

    def get_was_stopped(self, study: Study) -> bool:
        return was_stopped(study)


class Studies(ProjectAPIView, generics.ListAPIView):
    """The project's studies."""

    queryset = Study.objects.defer("analysis").select_related("snapshot")
    serializer_class = StudySerializer

    @extend_schema(responses={201: StudySerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Opens a study. Its systems must share a language."""
        settings = self.validated()
        wanted, clips = set(settings.pop("system_ids")), settings.pop("sample", None)
        systems = [system for system in self.actor.project.systems.all() if system.pk in wanted]
        if len(systems) < len(wanted):
            raise InputError("A study can only use this project's systems.")
        if preset := settings.pop("preset", None):
            if "criteria" in settings:
                raise InputError("Give a preset or criteria, but not both.")
            settings["criteria"] = SCALE_PRESETS[preset].criteria
        study = open_study(actor=self.actor, study=Study(**settings), systems=systems, clips=clips)
        return Response(StudySerializer(study).data, status=201)


class StudyView(ProjectAPIView):
    queryset = Study.objects.all()
    serializer_class = StudySerializer


class StudyDetail(StudyView, generics.RetrieveAPIView):
    """One study, with its progress."""


class StudyClosing(StudyView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Hands out no more sheets, and starts the analysis."""
        close_study(actor=self.actor, study=(study := self.get_object()))
        return Response(StudySerializer(study).data)


class StudyReopening(StudyView):
    """Hands out sheets again. The methods paragraph will say so."""

    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        reopen_study(actor=self.actor, study=(study := self.get_object()))
        return Response(StudySerializer(study).data)


class StudyAnalysis(StudyView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The latest analysis; 404 before the first.

        `all` has the keys of `earmark agreement --json`, and `trusted` the same without marked
        evaluators. `provisional` says that more sheets may come, and `departures` has sentences
        on an early close or a reopening.
        """
        if not (study := self.get_object()).analysis:
            raise NotFound
        course = {"provisional": is_provisional(study), "departures": list(departures(study))}
        return Response(current_analysis(study) | course)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts the job that analyses the study."""
        job = start_analysis(actor=self.actor, study=self.get_object())
        return Response(JobSerializer(job).data, status=202)


class StudyRatings(StudyView):
    """The ratings that count, as the CSV file that `earmark agreement` reads."""

    @returns_file("text/csv")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        return ratings_csv(self.get_object())


class InStudyView(ProjectAPIView):
    """For routes below a study's. It is found before the body is read."""

    study: Study

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.study = get_object_or_404(self.actor.project.studies, pk=kwargs["pk"])
