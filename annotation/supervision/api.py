"""The API for clips, captions, review, questions and rules."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.drafts import RULES as DRAFT_RULES
from annotation.events import events_field
from annotation.models import Assessment, Caption, Flag, Question, RatingRules, Review, Revision
from annotation.questions import (
    MAX_QUESTIONS,
    MAX_WORDING,
    add_question,
    move_question,
    remove_question,
    reword_question,
)
from annotation.supervision.clip_changes import BATCH, BulkChange, change_clips, prepare_deletion
from annotation.supervision.parameters import IdField, parsed
from annotation.supervision.review import MAX_TEXT, Ruling, decide, queue, rule_on
from annotation.supervision.rules import CHECKS, MAX_PROSE, change_rules
from annotation.supervision.search import (
    CaptionFilter,
    ClipFilter,
    find_captions,
    find_clips,
    open_flags,
)
from earmark.errors import InputError
from projects.api import ProjectAPIView, TextsField
from projects.models import Clip


class ClipSerializer(serializers.ModelSerializer):
    scene = serializers.CharField(allow_null=True)
    audio_url = serializers.SerializerMethodField()

    class Meta:
        model = Clip
        fields = [
            "id", "name", "state", "scene", "split", "duration", "audio_url", "is_silent",
            "content_hash", "source", "offset", "author", "licence", "open_slots", "is_first",
        ]  # fmt: skip

    def get_audio_url(self, clip: Clip) -> str | None:
        if not clip.audio:
            return None
        path = reverse("api:clip-audio", args=[self.context["view"].kwargs["slug"], clip.pk])
        return self.context["request"].build_absolute_uri(path)


@extend_schema_view(get=extend_schema(parameters=[ClipFilter]))
class Clips(ProjectAPIView, generics.ListAPIView):
    """The clips, oldest first, with the clip browser's search and filters."""

    queryset = Clip.objects.none()
    serializer_class = ClipSerializer

    def get_queryset(self) -> QuerySet[Clip]:
        clips = find_clips(self.actor.project, **parsed(ClipFilter, self.request.query_params))
        return clips.select_related("scene").defer("peaks")


class OneClip(ProjectAPIView, generics.RetrieveDestroyAPIView):
    """One clip. Deleting takes its captions along, and is refused if a snapshot holds it."""

    queryset = Clip.objects.all()
    serializer_class = ClipSerializer

    def perform_destroy(self, instance: Clip) -> None:
        clips = self.get_queryset().filter(pk=instance.pk)
        prepare_deletion(actor=self.actor, clips=clips, name=instance.name)()


class ClipChangeSerializer(serializers.Serializer):
    clips = serializers.ListField(child=IdField(), min_length=1, max_length=BATCH, write_only=True)
    change = serializers.ChoiceField(BulkChange.choices, write_only=True)
    value = serializers.CharField(
        default="", allow_blank=True, write_only=True, help_text="The scene's or split's name."
    )
    changed = serializers.IntegerField(read_only=True)


class ClipChanges(ProjectAPIView):
    serializer_class = ClipChangeSerializer

    def post(self, request: Request, **kwargs: Any) -> Response:
        """Changes many clips at once. Private clips keep their state."""
        body = self.validated()
        ids = set(body.pop("clips"))
        clips = self.actor.project.clips.filter(pk__in=ids)
        if unknown := ids - set(clips.values_list("id", flat=True)):
            raise InputError("This project has no clip with the id %(id)s.", id=min(unknown))
        return Response({"changed": change_clips(actor=self.actor, clips=clips, **body)})


class RevisionSerializer(serializers.ModelSerializer):
    answers = serializers.DictField(child=serializers.CharField())
    events = events_field()

    class Meta:
        model = Revision
        fields = ["text", "answers", "events", "replaced_by", "replaced_at"]


class CaptionSerializer(serializers.ModelSerializer):
    answers = serializers.DictField(child=serializers.CharField())
    events = events_field()
    rater = serializers.IntegerField(source="member_id", allow_null=True)
    revisions = RevisionSerializer(many=True)
    version = serializers.IntegerField()
    asked = serializers.DictField(
        source="asked.labels", default=dict, help_text="The wording of each question, by key."
    )

    class Meta:
        model = Caption
        fields = [
            "id", "clip", "language", "text", "answers", "origin", "state", "rater", "given_rater",
            "translation_of", "created_at", "revisions", "version", "asked", "draft", "drafted_by",
            "events",
        ]  # fmt: skip


class CaptionListFilter(CaptionFilter):
    clip = IdField(required=False)
    state = serializers.ChoiceField(Caption.State.choices, required=False)


@extend_schema_view(get=extend_schema(parameters=[CaptionListFilter]))
class Captions(ProjectAPIView, generics.ListAPIView):
    """Every caption, whatever its state, oldest first."""

    queryset = Caption.objects.none()
    serializer_class = CaptionSerializer

    def get_queryset(self) -> QuerySet[Caption]:
        filters = parsed(CaptionListFilter, self.request.query_params)
        exact = {name: filters.pop(name) for name in ("clip", "state") if name in filters}
        captions = find_captions(self.actor.project, **filters).filter(**exact)
        return captions.prefetch_related("revisions", "reviews", "asked").order_by("id")


class OneCaption(ProjectAPIView, generics.RetrieveAPIView):
    """One caption, with its earlier wordings."""

    queryset = Caption.objects.all()
    serializer_class = CaptionSerializer


class QueueFilter(serializers.Serializer):
    state = serializers.ChoiceField(Caption.State.choices, default=Caption.State.UNREVIEWED.value)
    rater = IdField(required=False, help_text="A member's id.")


class AssessmentSerializer(serializers.ModelSerializer):
    caption = CaptionSerializer()
    likeness = serializers.FloatField(source="similarity", allow_null=True)
    warnings = serializers.ListField(
        child=serializers.CharField(), source="caption.annotation.warnings"
    )

    class Meta:
        model = Assessment
        fields = ["caption", "seconds", "is_hasty", "likeness", "warnings"]


@extend_schema_view(get=extend_schema(parameters=[QueueFilter]))
class ReviewQueue(ProjectAPIView, generics.ListAPIView):
    """Raters' annotations, most doubtful first."""

    queryset = Assessment.objects.none()
    serializer_class = AssessmentSerializer

    def get_queryset(self) -> QuerySet[Assessment]:
        assessments = queue(self.actor.project, **parsed(QueueFilter, self.request.query_params))
        return assessments.prefetch_related(
            *(f"caption__{name}" for name in ("annotation", "revisions", "reviews", "asked"))
        )


class ReviewSerializer(serializers.ModelSerializer):
    class Meta:
        model = Review
        fields = ["id", "caption", "decision", "comment", "created_by", "created_at"]


class Reviews(ProjectAPIView, generics.ListAPIView):
    """Every decision on a caption, oldest first."""

    queryset = Review.objects.all()
    project_field = "caption__project"
    serializer_class = ReviewSerializer


class DecisionSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(Review.Decision.choices)
    comment = serializers.CharField(required=False, allow_blank=True, max_length=MAX_TEXT)
    text = serializers.CharField(required=False, max_length=MAX_TEXT, help_text="For an edit.")
    answers = serializers.DictField(
        child=serializers.CharField(allow_blank=True, max_length=MAX_TEXT),
        required=False,
        help_text="For an edit. Answers that are left out stay as they are.",
    )
    events = events_field(required=False, help_text="For an edit. They replace all of its events.")
    revision = serializers.IntegerField(
        required=False, help_text="Refuse unless the caption has this many revisions."
    )
    version = serializers.IntegerField(
        required=False, help_text="The caption's when it was read. If it has changed: 409."
    )


class CaptionReviews(ProjectAPIView):
    serializer_class = DecisionSerializer

    @extend_schema(responses={201: ReviewSerializer})
    def post(self, request: Request, pk: int, **kwargs: Any) -> Response:
        """Accepts, edits, sends back, rejects or takes in a caption."""
        caption = get_object_or_404(self.actor.project.captions, pk=pk)
        review = decide(actor=self.actor, caption=caption, **self.validated())
        return Response(ReviewSerializer(review).data, status=201)


class OpenFlagSerializer(serializers.ModelSerializer):
    class Meta:
        model = Flag
        fields = ["id", "clip", "member", "reason", "note", "created_at"]


class OpenFlags(ProjectAPIView, generics.ListAPIView):
    """The flags that wait for a ruling."""

    queryset = Flag.objects.none()
    serializer_class = OpenFlagSerializer

    def get_queryset(self) -> QuerySet[Flag]:
        return open_flags(self.actor.project).order_by("id")


class RulingSerializer(serializers.Serializer):
    ruling = serializers.ChoiceField(Ruling.choices)
    was_private = serializers.BooleanField(
        default=False, help_text="Must be true to put a private clip back in use."
    )


class ClipRuling(ProjectAPIView):
    serializer_class = RulingSerializer

    @extend_schema(responses=ClipSerializer)
    def post(self, request: Request, pk: int, **kwargs: Any) -> Response:
        """Closes a clip's flags."""
        clip = get_object_or_404(self.actor.project.clips, pk=pk)
        clip = rule_on(actor=self.actor, clip=clip, **self.validated())
        return Response(ClipSerializer(clip, context=self.get_serializer_context()).data)


class QuestionSerializer(serializers.ModelSerializer):
    prompt = TextsField(max_length=MAX_WORDING)
    hint = TextsField(max_length=MAX_WORDING, default=dict)

    class Meta:
        model = Question
        fields = ["key", "position", "prompt", "hint"]
        read_only_fields = ["position"]


class Questions(ProjectAPIView, generics.ListCreateAPIView):
    """The questions that a rater answers before writing the caption, in order."""

    queryset = Question.objects.all()
    serializer_class = QuestionSerializer

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = add_question(actor=self.actor, **serializer.validated_data)


class QuestionChangeSerializer(QuestionSerializer):
    position = serializers.IntegerField(min_value=0, max_value=MAX_QUESTIONS - 1)

    class Meta(QuestionSerializer.Meta):
        read_only_fields = ["key"]


class OneQuestion(ProjectAPIView, generics.RetrieveUpdateDestroyAPIView):
    """One question. Deleting it keeps the answers that were given."""

    http_method_names = ["get", "patch", "delete", "head", "options"]
    lookup_field = "key"
    queryset = Question.objects.all()
    serializer_class = QuestionChangeSerializer

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        question, changes = serializer.instance, serializer.validated_data
        wording = {name: changes.get(name, getattr(question, name)) for name in ("prompt", "hint")}
        reword_question(actor=self.actor, question=question, **wording)
        if "position" in changes:
            move_question(actor=self.actor, question=question, position=changes["position"])

    def perform_destroy(self, instance: Question) -> None:
        remove_question(actor=self.actor, question=instance)


class RulesSerializer(serializers.ModelSerializer):
    guidelines = TextsField(max_length=MAX_PROSE)
    consent = TextsField(max_length=MAX_PROSE)

    class Meta:
        model = RatingRules
        fields = [
            *CHECKS,
            *DRAFT_RULES,
            "count_imported",
            "require_qualification",
            "guidelines",
            "consent",
        ]


class Rules(ProjectAPIView, generics.RetrieveUpdateAPIView):
    """The checks at submit, the use of drafts, the guidelines and the consent text."""

    http_method_names = ["get", "patch", "head", "options"]
    serializer_class = RulesSerializer

    def get_object(self) -> RatingRules:
        return self.actor.project.rules

    def perform_update(self, serializer: Any) -> None:
        serializer.instance = change_rules(actor=self.actor, **serializer.validated_data)
