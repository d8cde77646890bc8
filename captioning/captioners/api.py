from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.corpus_queries import find_snapshot
from captioning.captioners.choices import MAX_PROMPT, Choice, choose, offered
from captioning.captioners.jobs import clips_of, start_system, start_trial
from captioning.models import Snapshot
from projects.api import ProjectAPIView
from projects.jobs.api import JobSerializer


class CaptionerSerializer(serializers.Serializer):
    key = serializers.CharField()
    kind = serializers.ChoiceField(["service", "command", "trained"])
    host = serializers.CharField(allow_blank=True, help_text="Empty if audio stays on the server.")
    model = serializers.CharField(allow_blank=True)
    prompt = serializers.CharField(allow_blank=True)
    settings = serializers.DictField()


class ChoiceSerializer(serializers.Serializer):
    captioner = serializers.CharField(help_text="A `key` from captioners.")
    prompt = serializers.CharField(default="", allow_blank=True, max_length=MAX_PROMPT)


class TrialSerializer(ChoiceSerializer):
    language = serializers.CharField(default="", help_text="By default, the project's.")
    snapshot = serializers.IntegerField(min_value=1, max_value=2**31 - 1, required=False)
    split = serializers.CharField(
        default="", help_text="By default a snapshot's scored one, or else all clips."
    )


class NewSystemSerializer(TrialSerializer):
    name = serializers.CharField(default="", max_length=200)
    retry_failed = serializers.BooleanField(default=False)


class Captioners(ProjectAPIView):
    @extend_schema(responses=CaptionerSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The captioners of captioners.toml, and the project's trained models."""
        rows = [
            {"key": key, "host": captioner.host, **captioner.details()}
            for key, captioner in offered(self.actor.project).items()
        ]
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(CaptionerSerializer(page, many=True).data)


class StartView(ProjectAPIView):
    def choice(self, body: dict[str, Any]) -> Choice:
        return choose(self.actor.project, body["captioner"], body["language"], body["prompt"])

    def snapshot(self, body: dict[str, Any]) -> Snapshot | None:
        number = body.get("snapshot")
        return cast(Snapshot, find_snapshot(self.actor.project, number)) if number else None


class Trials(StartView):
    serializer_class = TrialSerializer

    @extend_schema(responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that captions five clips of a snapshot's split, or else of the project."""
        body = self.validated()
        clips = clips_of(self.actor.project, self.snapshot(body), body["split"])
        job = start_trial(actor=self.actor, choice=self.choice(body), clips=clips)
        return Response(JobSerializer(job).data, status=202)


class CaptionerSystems(StartView):
    serializer_class = NewSystemSerializer

    @extend_schema(responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that captions the project's clips, or a snapshot's split.

        Its result holds the id of the new `system`.
        """
        body = self.validated()
        job = start_system(
            actor=self.actor,
            choice=self.choice(body),
            snapshot=self.snapshot(body),
            split=body["split"],
            name=body["name"],
            retry_failed=body["retry_failed"],
        )
        return Response(JobSerializer(job).data, status=202)
