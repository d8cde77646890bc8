from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request

from annotation.exporting import actions
from annotation.exporting.layouts import AUDIOFOLDER
from annotation.exporting.timed_layouts import ALL_LAYOUTS
from annotation.models import Export
from annotation.privacy import check_not_withdrawn
from projects.api import ProjectAPIView, returns_file
from projects.downloads import download, stored_download
from projects.jobs.api import JobSerializer


class ChoicesSerializer(serializers.ModelSerializer):
    layout = serializers.ChoiceField(list(ALL_LAYOUTS), default="csv")

    class Meta:
        model = Export
        fields: Any = actions.CHOICES


class ExportSerializer(ChoicesSerializer):
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta(ChoicesSerializer.Meta):
        read_only_fields = ["id", "job", "size", "created_at"]
        fields = [*read_only_fields, *actions.CHOICES, "with_audio"]


class ExportView(ProjectAPIView):
    queryset = Export.objects.select_related("job").defer("clip_ids")
    serializer_class = ExportSerializer


class Exports(ExportView, generics.ListCreateAPIView):
    """Creating an export starts a job that writes a zip. It is ready once `size` is set."""

    def perform_create(self, serializer: Any) -> None:
        choices = serializer.validated_data
        choices.setdefault("with_audio", choices["layout"] == AUDIOFOLDER)
        serializer.instance = actions.start_export(actor=self.actor, **choices)


class ExportDetail(ExportView, generics.RetrieveDestroyAPIView):
    """One export. It is ready once `size` is set."""

    def perform_destroy(self, instance: Export) -> None:
        actions.delete_export(actor=self.actor, export=instance)


class ExportDownload(ExportView):
    """The export's zip."""

    @returns_file("application/zip")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        export = self.get_object()
        if export.size is None:
            raise Http404
        check_not_withdrawn(export)
        return stored_download(str(export), export.stored)


class ExportCaptions(ExportView):
    @extend_schema(parameters=[ChoicesSerializer], responses={(200, "*/*"): bytes})
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """The label file alone, at once. Several of Audacity or WebVTT come as a zip."""
        choices = self.validated(ChoicesSerializer, request.query_params)
        dataset = actions.open_dataset(actor=self.actor, **choices)
        return download(dataset.file_name, dataset.open_one_file())
