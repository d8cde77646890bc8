from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from captioning.captioners.api import ChoiceSerializer
from captioning.inference.jobs import caption_recording, captions_file, delete_recording
from captioning.models import CaptionedRecording, Run
from earmark.errors import InputError
from earmark.files.cues import MAX_WINDOW, MIN_WINDOW, SUBTITLES
from projects.api import ProjectAPIView, returns_file
from projects.errors import explain
from projects.jobs.api import JobSerializer


class CueSerializer(serializers.Serializer):
    start = serializers.FloatField()
    end = serializers.FloatField()
    text = serializers.CharField()


class CaptionedRecordingSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)
    captions = CueSerializer(source="cues", many=True, help_text="Empty until the job is done.")
    captioner = serializers.CharField(source="made_by")
    failures = serializers.SerializerMethodField()

    class Meta:
        model = CaptionedRecording
        fields = [
            "id", "run", "captioner", "prompt", "name", "window", "job", "captions", "failures",
            "created_at",
        ]  # fmt: skip

    def get_failures(self, captioned: CaptionedRecording) -> dict[str, str]:
        """Why a caption is empty, by its position."""
        errors = enumerate(error for _, error in captioned.cues_with_errors)
        return {str(position): explain(error) for position, error in errors if error}


class NewRecordingSerializer(ChoiceSerializer):
    captioner = serializers.CharField(
        default="", help_text="A `key` from captioners, or use `run`."
    )
    run = serializers.IntegerField(min_value=1, max_value=2**31 - 1, required=False)
    recording = serializers.FileField(max_length=255)
    window = serializers.FloatField(min_value=MIN_WINDOW, max_value=MAX_WINDOW, required=False)


class RecordingView(ProjectAPIView):
    queryset = CaptionedRecording.objects.select_related("job", "run")
    serializer_class = CaptionedRecordingSerializer


class UploadedRecordings(RecordingView, generics.ListAPIView):
    """The recordings that were uploaded to be captioned. They never join the dataset."""

    parser_classes = [MultiPartParser]

    @extend_schema(request=NewRecordingSerializer, responses={202: CaptionedRecordingSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts captioning a recording: whole, or every `window` seconds."""
        given = self.validated(NewRecordingSerializer)
        if ("run" in given) == bool(given["captioner"]):
            raise InputError("Give either a run or a captioner.")
        given["captioner"] = given["captioner"] or Run(pk=given.pop("run")).captioner_key
        captioned = caption_recording(actor=self.actor, **given)
        return Response(CaptionedRecordingSerializer(captioned).data, status=202)


class RecordingDetail(RecordingView, generics.RetrieveDestroyAPIView):
    """One recording, with its `captions` and `failures` once its `job` is done."""

    def perform_destroy(self, instance: CaptionedRecording) -> None:
        delete_recording(actor=self.actor, captioned=instance)


class RecordingFile(RecordingView):
    @extend_schema(parameters=[OpenApiParameter("suffix", str, "path", enum=["csv", *SUBTITLES])])
    @returns_file("application/octet-stream")
    def get(self, request: Request, suffix: str, **kwargs: Any) -> FileResponse:
        """The captions as a table, WebVTT or SRT."""
        return captions_file(self.get_object(), suffix)
