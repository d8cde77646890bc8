from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.audits.actions import keep_rows, kept_file
from evaluation.studies.api import InStudyView
from projects.api import returns_file
from projects.downloads import stored_download
from projects.jobs.api import JobSerializer


class ThresholdSerializer(serializers.Serializer):
    threshold = serializers.FloatField()
    heading = serializers.CharField(
        required=False, help_text="The score column, if the file has several."
    )


class KeptRows(InStudyView):
    serializer_class = ThresholdSerializer

    @returns_file("application/octet-stream")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """The rows that an audit's latest threshold keeps, as CSV or JSON Lines."""
        return stored_download(*kept_file(self.study))

    @extend_schema(responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts the job that writes an audit's rows whose score is at least `threshold`."""
        job = keep_rows(actor=self.actor, study=self.study, **self.validated())
        return Response(JobSerializer(job).data, status=202)
