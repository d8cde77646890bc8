from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.dataset import serializers
from annotation.dataset.jobs import SUGGEST
from annotation.dataset.merges import merge_tags, undo_merges
from annotation.dataset.selection import select
from annotation.dataset.suggestions import dismiss_suggestions, open_suggestions
from annotation.dataset.tags import clips_tagged
from annotation.models import TagMerge, TagSuggestion
from projects.api import ProjectAPIView
from projects.jobs.api import JobSerializer


class Statistics(ProjectAPIView):
    serializer_class = serializers.StatisticsSerializer

    @extend_schema(parameters=[serializers.StatisticsQuerySerializer])
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The same object as `earmark stats --json` prints."""
        query = self.validated(serializers.StatisticsQuerySerializer, request.query_params)
        return Response(select(self.actor.project, **query).describe().as_json())


class TaggedClips(ProjectAPIView):
    @extend_schema(
        parameters=[serializers.TaggedQuerySerializer],
        responses=serializers.TaggedClipSerializer(many=True),
    )
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The clips whose answers name a tag, or anything that is merged with it."""
        query = self.validated(serializers.TaggedQuerySerializer, request.query_params)
        question, tag = query.pop("question"), query.pop("tag")
        selection = select(self.actor.project, **query)
        tagger = selection.tagger(question)
        found = clips_tagged(selection.corpus(), selection.language, tagger, tag)
        return self.get_paginated_response(
            [
                {"id": clip.id, "name": clip.name, "answers": [c.answers[question] for c in named]}
                for clip, named in self.paginate_queryset(found) or []
            ]
        )


class MergeView(ProjectAPIView):
    queryset = TagMerge.objects.all()
    serializer_class = serializers.TagMergeSerializer


class Merges(MergeView, generics.ListAPIView):
    @extend_schema(request=serializers.MergingSerializer, responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Counts `tags` as `into` from now on. This is also how a suggestion is accepted."""
        body = self.validated(serializers.MergingSerializer)
        merge_tags(actor=self.actor, **{"language": self.actor.project.language, **body})
        return Response(status=204)


class Merge(MergeView, generics.DestroyAPIView):
    """Undoes a merge."""

    def perform_destroy(self, instance: TagMerge) -> None:
        undo_merges(actor=self.actor, merges=self.get_queryset().filter(pk=instance.pk))


class SuggestionView(ProjectAPIView):
    queryset = TagSuggestion.objects.none()
    serializer_class = serializers.TagSuggestionSerializer

    def get_queryset(self) -> QuerySet[TagSuggestion]:
        return open_suggestions(self.actor.project)


class Suggestions(SuggestionView, generics.ListAPIView):
    @extend_schema(request=serializers.SuggestingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that looks for tags that mean the same."""
        body = self.validated(serializers.SuggestingSerializer)
        language = select(self.actor.project, **body).language
        job = SUGGEST.start(self.actor, subject=language, language=language)
        return Response(JobSerializer(job).data, status=202)


class Suggestion(SuggestionView, generics.DestroyAPIView):
    """Dismisses a suggestion, which is then not made again."""

    def perform_destroy(self, instance: TagSuggestion) -> None:
        rows = self.get_queryset().filter(pk=instance.pk)
        dismiss_suggestions(actor=self.actor, suggestions=rows)
