from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from captioning.models import Snapshot
from captioning.snapshots.jobs import SNAPSHOT
from projects.api import ProjectAPIView
from projects.jobs.api import JobSerializer


class SnapshotSerializer(serializers.ModelSerializer):
    scenes = serializers.ListField(child=serializers.CharField(), default=list)
    with_generated = serializers.BooleanField(
        default=False, write_only=True, help_text="Let a machine's captions be references."
    )

    class Meta:
        model = Snapshot
        read_only_fields = [
            "number", "digest", "languages", "splits", "caption_count", "leaking_clips",
            "generated_captions", "drafted_captions", "created_at",
        ]  # fmt: skip
        fields = ["scenes", "with_generated", *read_only_fields]


class Snapshots(ProjectAPIView, generics.ListAPIView):
    """The project's snapshots."""

    queryset = Snapshot.objects.all()
    serializer_class = SnapshotSerializer

    @extend_schema(responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that freezes the data. Its result holds the snapshot's `number`."""
        job = SNAPSHOT.start(self.actor, **self.validated())
        return Response(JobSerializer(job).data, status=202)
