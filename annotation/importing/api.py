from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import generics, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.importing import actions
from annotation.importing.undoing import preview_undo
from annotation.models import Import
from earmark.errors import InputError
from projects.api import ProjectAPIView, returns_file
from projects.downloads import stored_download
from projects.jobs.api import JobSerializer


class ImportSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True, allow_null=True)
    columns = serializers.DictField(
        child=serializers.DictField(child=serializers.CharField(allow_blank=True)),
        required=False,
        help_text='By file, or "*" for all: what each unclear column holds, by its heading.',
    )
    where = serializers.DictField(
        child=serializers.DictField(
            child=serializers.ListField(child=serializers.CharField(allow_blank=True))
        ),
        required=False,
        help_text='By file, or "*" for all: the values that the rows to read have, by heading.',
    )
    left_out = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        help_text="The paths of files not to import, as the preview gives them.",
    )

    class Meta:
        model = Import
        read_only_fields = ["id", "title", "state", "job", "summary", "undone", "created_at"]
        fields = [*read_only_fields, *actions.OPTIONS]


class FilesSerializer(serializers.Serializer):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    path = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        help_text="For each file, its name with its folders. By default, its own name.",
    )


class ImportView(ProjectAPIView):
    queryset = Import.objects.select_related("job")
    serializer_class: Any = ImportSerializer


class Imports(ImportView, generics.ListCreateAPIView):
    """An import is created empty, gets its files, is previewed if you like, and is started."""

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = actions.create_import(actor=self.actor, **serializer.validated_data)


class ImportDetail(ImportView, generics.RetrieveUpdateDestroyAPIView):
    """`summary` is the preview's while `state` is `draft`, and the result once it is `done`."""

    def perform_update(self, serializer: Any) -> None:
        batch, options = serializer.instance, serializer.validated_data
        actions.set_options(actor=self.actor, batch=batch, **options)

    def perform_destroy(self, instance: Import) -> None:
        actions.discard_import(actor=self.actor, batch=instance)


class ImportFiles(ImportView):
    serializer_class = FilesSerializer
    parser_classes = (parsers.MultiPartParser,)

    @extend_schema(responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Adds recordings, label files or zips, up to 100 in a request."""
        batch, sent = self.get_object(), self.validated()
        paths = sent.get("path") or [file.name for file in sent["file"]]
        if len(paths) != len(sent["file"]):
            raise InputError("Give a path for every file, or for none.")
        for path, file in zip(paths, sent["file"], strict=True):
            actions.add_file(actor=self.actor, batch=batch, path=path, content=file, size=file.size)
        return Response(status=204)


class ImportPreview(ImportView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that fills `summary` and stores nothing."""
        job = actions.preview_import(actor=self.actor, batch=self.get_object())
        return Response(JobSerializer(job).data, status=202)


class ImportStart(ImportView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts the job that imports the files."""
        job = actions.start_import(actor=self.actor, batch=self.get_object())
        return Response(JobSerializer(job).data, status=202)


class ImportUndo(ImportView):
    @extend_schema(responses={200: dict[str, int]})
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Counts what undoing would delete, restore and keep."""
        return Response(preview_undo(self.get_object()))

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that takes the import back, unless something depends on it."""
        job = actions.undo_import(actor=self.actor, batch=self.get_object())
        return Response(JobSerializer(job).data, status=202)


class ImportReportView(ImportView):
    @returns_file("text/csv")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """What became of every row and file."""
        batch = self.get_object()
        if batch.summary is None:
            raise Http404
        return stored_download(f"import-{batch.pk}-report.csv", batch.report_name)
