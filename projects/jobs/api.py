from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.api import ProjectAPIView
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


class JobAction(JobView):
    @extend_schema(request=None)
    def post(self, request: Request, action: Callable, **kwargs: Any) -> Response:
        """Cancels an unfinished job, or resumes one that failed or was cancelled."""
        job = self.get_object()
        action(actor=self.actor, job=job)
        return Response(JobSerializer(job).data)
