from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.models import Report
from evaluation.reports.actions import report_download, start_report, tables_download
from evaluation.scoring.leaderboards import leaderboards_of
from projects.api import ProjectAPIView, returns_file
from projects.jobs.api import JobSerializer


class ReportSerializer(serializers.ModelSerializer):
    leaderboard = serializers.IntegerField(
        source="leaderboard_id", min_value=1, allow_null=True, required=False
    )
    study = serializers.IntegerField(
        source="study_id", min_value=1, allow_null=True, required=False
    )

    class Meta:
        model = Report
        read_only_fields = ["id", "title", "verdict", "job", "created_at", "written_at"]
        fields = ["leaderboard", "study", *read_only_fields]


class Reports(ProjectAPIView, generics.ListAPIView):
    """The project's reports."""

    queryset = Report.objects.defer("clip_ids")
    serializer_class = ReportSerializer

    @extend_schema(responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that writes the report of a `leaderboard` or of a `study`.

        Its result holds the `report`'s id.
        """
        project, body = self.actor.project, self.validated()
        known: dict[str, Any] = {"leaderboard": leaderboards_of(project), "study": project.studies}
        chosen = {
            name: get_object_or_404(rows, pk=pk)
            for name, rows in known.items()
            if (pk := body.get(f"{name}_id"))
        }
        report = start_report(actor=self.actor, **chosen)
        return Response(JobSerializer(report.job).data, status=202)


class ReportPage(ProjectAPIView):
    @returns_file("text/html")
    def get(self, request: Request, pk: int, **kwargs: Any) -> FileResponse:
        """The report, as one self-contained file."""
        return report_download(self.actor, pk, as_attachment=True)


class ReportTables(ProjectAPIView):
    @returns_file("application/zip")
    def get(self, request: Request, pk: int, **kwargs: Any) -> FileResponse:
        """The report's tables, each as CSV and as LaTeX."""
        return tables_download(self.actor, pk)
