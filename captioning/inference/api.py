from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from captioning.inference.hearings import captions_file, delete_hearing, hearings_of, start_hearing
from captioning.models import Hearing
from ml.captioners.cues import MAX_WINDOW, MIN_WINDOW, SUBTITLES
from ml.errors import InputError
from projects.api import ProjectAPIView, returns_file
from projects.jobs.api import JobSerializer


class CueSerializer(serializers.Serializer):
    start = serializers.FloatField()
    end = serializers.FloatField()
    text = serializers.CharField()


class HearingSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)
    captions = CueSerializer(source="cues", many=True, help_text="Empty until the job is done.")

    class Meta:
        model = Hearing
        fields = ["id", "run", "name", "window", "job", "captions", "created_at"]


class NewHearingSerializer(serializers.Serializer):
    run = serializers.IntegerField(min_value=1, max_value=2**31 - 1)
    recording = serializers.FileField(max_length=255)
    window = serializers.FloatField(min_value=MIN_WINDOW, max_value=MAX_WINDOW, required=False)


class HearingView(ProjectAPIView):
    queryset = Hearing.objects.none()

    def get_queryset(self) -> QuerySet[Hearing]:
        return hearings_of(self.actor.project)


class Hearings(HearingView, generics.ListAPIView):
    parser_classes = [MultiPartParser]

    def get_serializer_class(self) -> type[serializers.Serializer]:
        return NewHearingSerializer if self.request.method == "POST" else HearingSerializer

    @extend_schema(responses={202: HearingSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts captioning a recording with a run's model: whole, or every `window` seconds."""
        given = self.validated()
        run = self.actor.project.runs.filter(pk=given["run"]).first()
        if run is None:
            raise InputError("There is no run %(number)s.", number=given["run"])
        given["run"] = run
        hearing = start_hearing(actor=self.actor, **given)
        return Response(HearingSerializer(hearing).data, status=202)


class HearingDetail(HearingView, generics.RetrieveDestroyAPIView):
    serializer_class = HearingSerializer

    def perform_destroy(self, instance: Hearing) -> None:
        delete_hearing(actor=self.actor, hearing=instance)


class HearingFile(HearingView):
    @extend_schema(parameters=[OpenApiParameter("suffix", str, "path", enum=["csv", *SUBTITLES])])
    @returns_file("application/octet-stream")
    def get(self, request: Request, suffix: str, **kwargs: Any) -> FileResponse:
        """The captions as a table, WebVTT or SRT."""
        return captions_file(self.get_object(), suffix)
