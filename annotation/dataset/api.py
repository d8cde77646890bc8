"""The API for statistics, tag merges and suggested merges."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.dataset.jobs import SUGGEST
from annotation.dataset.merges import merge_tags, undo_merges
from annotation.dataset.selection import select
from annotation.dataset.suggestions import dismiss_suggestions, open_suggestions
from annotation.dataset.tags import clips_tagged
from annotation.models import TagMerge, TagSuggestion
from earmark.text.tokens import TOKENIZERS
from projects.api import ProjectAPIView
from projects.jobs.api import JobSerializer


class SelectionSerializer(serializers.Serializer):
    snapshot = serializers.IntegerField(required=False, help_text="By default, the current data.")
    language = serializers.CharField(required=False, help_text="By default, the project's.")
    scene = serializers.CharField(required=False)
    split = serializers.CharField(required=False)


class StatisticsQuerySerializer(SelectionSerializer):
    tokenizer = serializers.ChoiceField(TOKENIZERS, default="word")


class TaggedQuerySerializer(SelectionSerializer):
    question = serializers.CharField(help_text="A key, such as `sounds`.")
    tag = serializers.CharField()


class SummarySerializer(serializers.Serializer):
    clips = serializers.IntegerField()
    captioned_clips = serializers.IntegerField()
    captions = serializers.IntegerField()
    events = serializers.IntegerField(required=False, help_text="In a timed project.")
    spans = serializers.IntegerField(required=False, help_text="Of those events.")
    timed_clips = serializers.IntegerField(help_text="Those that `hours` adds up.")
    hours = serializers.FloatField(allow_null=True)
    mean_tokens = serializers.FloatField(allow_null=True)
    max_tokens = serializers.IntegerField(allow_null=True)
    min_tokens = serializers.IntegerField(allow_null=True)
    vocabulary = serializers.IntegerField()
    distinct_sentences = serializers.IntegerField()
    lengths = serializers.DictField(child=serializers.IntegerField())


class UnseenSerializer(serializers.Serializer):
    words = serializers.DictField(child=serializers.IntegerField())
    share = serializers.FloatField()


class TagCountSerializer(serializers.Serializer):
    tag = serializers.CharField()
    count = serializers.IntegerField()
    share = serializers.FloatField()


class StatisticsSerializer(SummarySerializer):
    language = serializers.CharField()
    tokenizer = serializers.CharField()
    machine_translated = serializers.IntegerField()
    splits = serializers.DictField(child=SummarySerializer())
    scenes = serializers.DictField(child=SummarySerializer())
    training_split = serializers.CharField(allow_null=True)
    unseen = serializers.DictField(child=UnseenSerializer())
    tags = serializers.DictField(child=TagCountSerializer(many=True))


class TaggedClipSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    answers = serializers.ListField(child=serializers.CharField())


class TagMergeSerializer(serializers.ModelSerializer):
    class Meta:
        model = TagMerge
        fields = ["id", "language", "question", "tag", "into", "created_at"]


class MergingSerializer(serializers.Serializer):
    language = serializers.CharField(required=False, help_text="By default, the project's.")
    question = serializers.CharField()
    tags = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=1000)
    into = serializers.CharField()


class TagSuggestionSerializer(serializers.ModelSerializer):
    class Meta:
        model = TagSuggestion
        fields = ["id", "language", "question", "tag", "into", "similarity"]


class SuggestingSerializer(serializers.Serializer):
    language = serializers.CharField(required=False, help_text="By default, the project's.")


class Statistics(ProjectAPIView):
    serializer_class = StatisticsSerializer

    @extend_schema(parameters=[StatisticsQuerySerializer])
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The same object as `earmark stats --json` prints."""
        query = self.validated(StatisticsQuerySerializer, request.query_params)
        return Response(select(self.actor.project, **query).describe().as_json())


class TaggedClips(ProjectAPIView):
    @extend_schema(
        parameters=[TaggedQuerySerializer],
        responses=TaggedClipSerializer(many=True),
    )
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The clips whose answers name a tag, or anything that is merged with it."""
        query = self.validated(TaggedQuerySerializer, request.query_params)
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
    serializer_class = TagMergeSerializer


class Merges(MergeView, generics.ListAPIView):
    """The merge table."""

    @extend_schema(request=MergingSerializer, responses={204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Counts `tags` as `into` from now on. This is also how a suggestion is accepted."""
        body = self.validated(MergingSerializer)
        merge_tags(actor=self.actor, **{"language": self.actor.project.language, **body})
        return Response(status=204)


class Merge(MergeView, generics.DestroyAPIView):
    """Undoes a merge."""

    def perform_destroy(self, instance: TagMerge) -> None:
        undo_merges(actor=self.actor, merges=self.get_queryset().filter(pk=instance.pk))


class SuggestionView(ProjectAPIView):
    queryset = TagSuggestion.objects.none()
    serializer_class = TagSuggestionSerializer

    def get_queryset(self) -> QuerySet[TagSuggestion]:
        return open_suggestions(self.actor.project)


class Suggestions(SuggestionView, generics.ListAPIView):
    """The merges that the latest search for similar tags proposed."""

    @extend_schema(request=SuggestingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job that looks for tags that mean the same."""
        body = self.validated(SuggestingSerializer)
        language = select(self.actor.project, **body).language
        job = SUGGEST.start(self.actor, subject=language, language=language)
        return Response(JobSerializer(job).data, status=202)


class Suggestion(SuggestionView, generics.DestroyAPIView):
    """Dismisses a suggestion, which is then not made again."""

    def perform_destroy(self, instance: TagSuggestion) -> None:
        rows = self.get_queryset().filter(pk=instance.pk)
        dismiss_suggestions(actor=self.actor, suggestions=rows)
