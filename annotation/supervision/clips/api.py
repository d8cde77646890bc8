from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.supervision.clips.changes import BATCH, Change, change_clips, prepare_deletion
from annotation.supervision.clips.search import ClipFilter, find_clips
from annotation.supervision.parameters import IdField, parsed
from earmark.errors import InputError
from projects.api import ProjectAPIView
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
    change = serializers.ChoiceField(Change.choices, write_only=True)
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
