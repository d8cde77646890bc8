from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.drafts import effects_of_drafts, verdict
from annotation.events import events_field
from annotation.models import Draft
from captioning.captioners.api import ChoiceSerializer
from captioning.captioners.choices import choose
from captioning.drafts.actions import delete_drafts
from captioning.drafts.jobs import add_uploaded_drafts, start_drafting
from earmark.files.choosing import parse_mapping
from earmark.files.label_rows import MAX_DRAFTER_LENGTH
from projects.api import ProjectAPIView
from projects.jobs.api import JobSerializer


class DraftSerializer(serializers.ModelSerializer):
    file_name = serializers.CharField(source="clip.name")
    events = events_field()

    class Meta:
        model = Draft
        fields = ["clip", "file_name", "text", "events", "drafted_by"]


class ScopeSerializer(serializers.Serializer):
    splits = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="By default, clips of any or none."
    )
    only_first = serializers.BooleanField(default=False, help_text="Only clips that are put first.")


class DraftingSerializer(ChoiceSerializer, ScopeSerializer):
    retry_failed = serializers.BooleanField(default=False)


class DraftFileSerializer(ScopeSerializer):
    file = serializers.FileField()
    name = serializers.CharField(
        default="", max_length=MAX_DRAFTER_LENGTH, help_text="Who drafted. By default, the file."
    )
    columns = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Each as HEADING=ROLE."
    )


class DraftedSerializer(serializers.Serializer):
    drafted = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class FigureSerializer(serializers.Serializer):
    value = serializers.FloatField()
    ci95 = serializers.ListField(source="interval", child=serializers.FloatField(), allow_null=True)


class ContrastSerializer(serializers.Serializer):
    drafted = FigureSerializer(allow_null=True)
    blind = FigureSerializer(allow_null=True)
    difference = FigureSerializer(allow_null=True)


class EffectsSerializer(serializers.Serializer):
    verdict = serializers.CharField()
    drafted = serializers.IntegerField(help_text="Annotations.")
    blind = serializers.IntegerField()
    seconds = ContrastSerializer()
    unchanged_share = ContrastSerializer()
    edited_share = ContrastSerializer()
    similarity = ContrastSerializer()
    vocabulary = ContrastSerializer(help_text="Different words among `vocabulary_sample` words.")
    vocabulary_sample = serializers.IntegerField()


class Drafts(ProjectAPIView, generics.ListAPIView):
    """The clips' drafts."""

    queryset = Draft.objects.none()
    serializer_class = DraftSerializer

    def get_queryset(self) -> QuerySet[Draft]:
        return self.actor.project.drafts.select_related("clip").order_by("clip")

    @extend_schema(request=DraftingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts a job in which a captioner drafts the unlabelled clips."""
        body = self.validated(DraftingSerializer)
        choice = choose(self.actor.project, body.pop("captioner"), prompt=body.pop("prompt"))
        job = start_drafting(actor=self.actor, choice=choice, **body)
        return Response(JobSerializer(job).data, status=202)

    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Deletes all drafts. Captions keep those that they began as."""
        delete_drafts(actor=self.actor)
        return Response(status=204)


class DraftFile(ProjectAPIView):
    parser_classes = [MultiPartParser]
    serializer_class = DraftFileSerializer

    @extend_schema(responses={201: DraftedSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Takes the drafts of the unlabelled clips from a file of captions."""
        body = self.validated()
        mapping = parse_mapping(body.pop("columns"))
        return Response(add_uploaded_drafts(actor=self.actor, mapping=mapping, **body), status=201)


class DraftEffects(ProjectAPIView):
    serializer_class = EffectsSerializer

    @extend_schema(responses={200: EffectsSerializer, 204: None})
    def get(self, request: Request, **kwargs: Any) -> Response:
        """What drafts did, as on the progress page. 204 until a drafted clip has been rated."""
        if (effects := effects_of_drafts(self.actor.project)) is None:
            return Response(status=204)
        return Response(self.get_serializer({"verdict": verdict(effects), **asdict(effects)}).data)
