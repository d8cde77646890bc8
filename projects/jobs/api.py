from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.api import ProjectAPIView
from projects.jobs.kinds import cancel_job, resume_job
from projects.models import Job


class JobSerializer(serializers.ModelSerializer):
    seconds_left = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = Job
        fields = [
            "id", "kind", "subject", "state", "stage", "done", "total", "seconds_left", "result",
            "error", "created_at", "finished_at",
        ]  # fmt: skip


class JobView(ProjectAPIView):
    queryset = Job.objects.all()
    serializer_class = JobSerializer


class JobList(JobView, generics.ListAPIView):
    """The project's jobs, newest first."""


class JobDetail(JobView, generics.RetrieveAPIView):
    """Poll this until `state` is `done`, `failed` or `cancelled`."""


class JobCancel(JobView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        job = self.get_object()
        cancel_job(actor=self.actor, job=job)
        return Response(JobSerializer(job).data)


class JobResume(JobView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        job = self.get_object()
        resume_job(actor=self.actor, job=job)
        return Response(JobSerializer(job).data)
