from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.corpus_queries import find_snapshot
from annotation.events import events_field
from captioning.models import System, SystemCaption
from earmark.metrics.registry import MATCHES, METRICS
from evaluation.models import Leaderboard, Score
from evaluation.scoring.jobs import add_uploaded_system
from evaluation.scoring.leaderboards import (
    deleted_with,
    leaderboards_of,
    leaderboards_with,
    remove_system,
    score_snapshot,
)
from evaluation.scoring.results import LeaderboardFindings
from projects.api import ProjectAPIView
from projects.deletion import delete
from projects.errors import explain
from projects.jobs.api import JobSerializer


class SnapshotPartSerializer(serializers.Serializer):
    snapshot = serializers.IntegerField(
        min_value=1, required=False, help_text="Its number. By default, the project's current data."
    )
    language = serializers.CharField(required=False)
    split = serializers.CharField(required=False)


class ScoringSerializer(SnapshotPartSerializer):
    train_split = serializers.CharField(required=False, allow_blank=True)
    protocol = serializers.ChoiceField(Leaderboard.Protocol.choices, required=False)
    tokenizer = serializers.ChoiceField(Leaderboard.Tokenizer.choices, required=False)
    metrics = serializers.ListField(child=serializers.ChoiceField(list(METRICS)), required=False)
    clips = serializers.ChoiceField(Leaderboard.Clips.choices, required=False)
    references = serializers.ChoiceField(Leaderboard.References.choices, required=False)
    match = serializers.ChoiceField(MATCHES, required=False, help_text="For the timed metrics.")
    collar = serializers.FloatField(required=False, help_text="Seconds, for `event_f1`.")
    segment = serializers.FloatField(required=False, help_text="Seconds, for `segment_f1`.")


class SystemUploadSerializer(SnapshotPartSerializer):
    file = serializers.FileField()
    name = serializers.CharField(max_length=200, required=False)
    columns = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="What unclear columns hold, each as HEADING=ROLE.",
    )


class LeaderboardSerializer(serializers.ModelSerializer):
    snapshot = serializers.IntegerField(
        source="snapshot.number", allow_null=True, help_text="Null if it froze its own clips."
    )
    is_current = serializers.BooleanField()

    class Meta:
        model = Leaderboard
        fields = [
            "id", "snapshot", "language", "split", "train_split", "protocol", "tokenizer",
            "metrics", "timed_settings", "clips", "references", "job", "is_current", "scored_at",
        ]  # fmt: skip


class LeaderboardResultSerializer(LeaderboardSerializer):
    findings = serializers.SerializerMethodField(help_text="The verdict, then the call-outs.")

    class Meta(LeaderboardSerializer.Meta):
        fields = [*LeaderboardSerializer.Meta.fields, "findings", "result"]

    def get_findings(self, leaderboard: Leaderboard) -> list[str]:
        if leaderboard.comparison is None:
            return []
        findings = LeaderboardFindings(leaderboard, leaderboard.comparison)
        return [finding.text for finding in [findings.verdict(), *findings.call_outs()]]


class ScoreSerializer(serializers.ModelSerializer):
    class Meta:
        model = Score
        fields = ["row", "system", "metric", "signature", "value", "per_clip"]
        extra_kwargs = {
            "row": {
                "help_text": "`human` is the key of the references' row, whoever wrote them. If a "
                "machine did, that row's `name` in the leaderboard is `machine-references`."
            }
        }


class SystemSerializer(serializers.ModelSerializer):
    captioner = serializers.CharField(source="made_by", help_text="Empty for a file.")
    snapshot = serializers.IntegerField(source="snapshot.number", allow_null=True)

    class Meta:
        model = System
        fields = [
            "id", "name", "origin", "snapshot", "language", "split", "drafted_references",
            "captioner", "details", "created_at",
        ]  # fmt: skip


class UploadedSystemSerializer(serializers.Serializer):
    system = SystemSerializer()
    job = JobSerializer(allow_null=True, help_text="The job that scores it, if anything can.")
    warnings = serializers.ListField(child=serializers.CharField())
    columns = serializers.DictField(help_text="The columns `read`, with their roles, and `left`.")


class SystemCaptionSerializer(serializers.ModelSerializer):
    file_name = serializers.CharField(source="clip.name")
    events = events_field()
    failure = serializers.SerializerMethodField()

    class Meta:
        model = SystemCaption
        fields = ["clip", "file_name", "text", "tokens", "events", "failure"]

    def get_failure(self, caption: SystemCaption) -> str | None:
        """Why a captioner gave no text."""
        return explain(caption.reason) if caption.reason else None


class SnapshotPartView(ProjectAPIView):
    def arguments(self, serializer: type[SnapshotPartSerializer]) -> dict[str, Any]:
        body = self.validated(serializer)
        snapshot = (
            find_snapshot(self.actor.project, body["snapshot"]) if "snapshot" in body else None
        )
        return {**body, "snapshot": snapshot, "actor": self.actor}


class LeaderboardView(ProjectAPIView):
    queryset = Leaderboard.objects.select_related("snapshot__project", "job")
    project_field = "snapshot__project"


class Leaderboards(LeaderboardView, SnapshotPartView, generics.ListAPIView):
    """The project's leaderboards."""

    serializer_class = LeaderboardSerializer

    @extend_schema(request=ScoringSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that scores the systems. Its result holds the `leaderboard`'s id."""
        leaderboard = score_snapshot(**self.arguments(ScoringSerializer))
        return Response(JobSerializer(leaderboard.job).data, status=202)


class LeaderboardResult(LeaderboardView, generics.RetrieveDestroyAPIView):
    """One leaderboard, with its verdict, warnings, scores, intervals and tests."""

    serializer_class = LeaderboardResultSerializer

    def perform_destroy(self, instance: Leaderboard) -> None:
        delete(self.actor, deleted_with(instance), name=str(instance))


class ScoreList(ProjectAPIView, generics.ListAPIView):
    """`per_clip` is in the order of the leaderboard's `result.clips`."""

    queryset = Score.objects.none()
    serializer_class = ScoreSerializer

    def get_queryset(self) -> QuerySet[Score]:
        leaderboards = leaderboards_of(self.actor.project)
        return get_object_or_404(leaderboards, pk=self.kwargs["pk"]).scores.all()


class Systems(SnapshotPartView, generics.ListAPIView):
    """The project's systems, each with its `captioner` and `details`."""

    queryset = System.objects.select_related("snapshot", "run")
    serializer_class = SystemSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=SystemUploadSerializer,
        responses=dict.fromkeys([201, 202], UploadedSystemSerializer),
    )
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Adds a system from a file of its captions, and starts to score it.

        The status is 201, with no `job`, if there is nothing to score it by.
        """
        added = add_uploaded_system(**self.arguments(SystemUploadSerializer))
        system = self.get_queryset().get(pk=added["system"])
        leaderboard = leaderboards_with(system).first()
        answer = added | {"system": system, "job": leaderboard and leaderboard.job}
        return Response(UploadedSystemSerializer(answer).data, status=202 if leaderboard else 201)


class SystemDetail(ProjectAPIView, generics.RetrieveDestroyAPIView):
    """One system. Deleting it scores the others again, and is refused while a study has it."""

    queryset = System.objects.all()
    serializer_class = SystemSerializer

    def perform_destroy(self, instance: System) -> None:
        remove_system(actor=self.actor, system=instance)


class SystemCaptions(ProjectAPIView, generics.ListAPIView):
    """A system's `text` for each clip, or its `failure`."""

    queryset = SystemCaption.objects.none()
    serializer_class = SystemCaptionSerializer

    def get_queryset(self) -> QuerySet[SystemCaption]:
        system = get_object_or_404(self.actor.project.systems, pk=self.kwargs["pk"])
        return system.captions.select_related("clip").order_by("clip_id")
