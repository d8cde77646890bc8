from rest_framework import serializers

from annotation.models import TagMerge, TagSuggestion
from earmark.text.tokens import TOKENIZERS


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
