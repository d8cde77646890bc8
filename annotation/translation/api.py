"""The API for starting a translation, and for reading and correcting the result."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.events import events_field
from annotation.models import Caption
from annotation.translation.jobs import start_translation
from annotation.translation.pairs import (
    MAX_CHARACTERS,
    State,
    correct_translation,
    find_originals,
    originals,
    pair_of,
)
from earmark.services.translation.services import find_service, services
from projects.api import ProjectAPIView
from projects.jobs.api import JobSerializer


class ServiceSerializer(serializers.Serializer):
    key = serializers.CharField()
    host = serializers.CharField(allow_blank=True, help_text="Empty for a model on the server.")


class TranslatingSerializer(serializers.Serializer):
    service = serializers.CharField(help_text="A `key` from translation-services.")
    source_language = serializers.CharField(required=False, help_text="By default, the project's.")
    language = serializers.CharField()
    replace = serializers.BooleanField(
        default=False, help_text="Also redo other services' translations. Corrections stay."
    )


class WordingSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=MAX_CHARACTERS, allow_blank=True)
    answers = serializers.DictField(
        child=serializers.CharField(max_length=MAX_CHARACTERS, allow_blank=True), default=dict
    )
    events = events_field(required=False, help_text="A translation's have its original's spans.")


class PairSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="original.pk", help_text="The original caption's.")
    clip = serializers.CharField(source="original.clip.name")
    state = serializers.ChoiceField(State.values)
    original = WordingSerializer()
    translation = WordingSerializer(allow_null=True)


class PairQuerySerializer(serializers.Serializer):
    state = serializers.ChoiceField(State.values, required=False)
    search = serializers.CharField(required=False)


class Services(ProjectAPIView):
    @extend_schema(responses=ServiceSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The services that the server's environment sets up."""
        page = self.paginate_queryset(list(services().values()))
        return self.get_paginated_response(ServiceSerializer(page, many=True).data)


class Translations(ProjectAPIView):
    serializer_class = TranslatingSerializer

    @extend_schema(responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that translates whatever still lacks a translation into `language`."""
        body = self.validated()
        job = start_translation(
            actor=self.actor,
            service=find_service(body["service"]),
            source=body.get("source_language", self.actor.project.language),
            target=body["language"],
            replace=body["replace"],
        )
        return Response(JobSerializer(job).data, status=202)


class TranslationPairs(ProjectAPIView):
    queryset = Caption.objects.none()

    @extend_schema(parameters=[PairQuerySerializer], responses=PairSerializer(many=True))
    def get(self, request: Request, language: str, **kwargs: Any) -> Response:
        """Each caption beside its translation into a language."""
        query = self.validated(PairQuerySerializer, request.query_params)
        found = find_originals(self.actor.project, language, **query)
        page = [pair_of(original) for original in self.paginate_queryset(found) or []]
        return self.get_paginated_response(PairSerializer(page, many=True).data)


class Correction(ProjectAPIView):
    queryset = Caption.objects.none()
    serializer_class = WordingSerializer

    @extend_schema(responses=PairSerializer)
    def put(self, request: Request, language: str, pk: int, **kwargs: Any) -> Response:
        """Corrects the translation of a caption, or supplies one. No job overwrites it."""
        original = get_object_or_404(originals(self.actor.project, language), pk=pk)
        pair = correct_translation(
            actor=self.actor, original=original, language=language, **self.validated()
        )
        return Response(PairSerializer(pair).data)
