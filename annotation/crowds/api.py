"""The API for crowd links and their participants."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.crowds.links import (
    MAX_BATCH,
    MAX_BATCHES_PER_PERSON,
    MAX_PARTICIPANTS,
    change_crowd_link,
    make_crowd_link,
    participants_of,
    prolific_links,
    set_crowd_link_open,
    study_url,
)
from annotation.models import CrowdLink, Participant
from projects.api import ProjectAPIView


class CrowdLinkSerializer(serializers.ModelSerializer):
    class Meta:
        model = CrowdLink
        fields = [
            "id", "name", "role", "batch_size", "max_participants", "completion_code",
            "screen_out_code", "is_open", "created_at", "batches_per_person",
        ]  # fmt: skip
        read_only_fields = ["role"]
        extra_kwargs = {
            "batch_size": {"max_value": MAX_BATCH},
            "max_participants": {"max_value": MAX_PARTICIPANTS},
            "batches_per_person": {"max_value": MAX_BATCHES_PER_PERSON},
        }


class NewCrowdLinkSerializer(CrowdLinkSerializer):
    url = serializers.CharField(read_only=True, help_text="For Prolific. It is given only once.")

    class Meta(CrowdLinkSerializer.Meta):
        fields = [*CrowdLinkSerializer.Meta.fields, "url"]


class CrowdLinkChangeSerializer(CrowdLinkSerializer):
    class Meta(CrowdLinkSerializer.Meta):
        read_only_fields = ["name", "role", "batch_size", "completion_code"]


class ParticipantSerializer(serializers.ModelSerializer):
    """A row, in the API and in the CSV file."""

    pseudonym = serializers.CharField(source="member.pseudonym")
    code_given = serializers.CharField(help_text="The completion code that they were given.")
    minutes = serializers.FloatField(help_text="From their arrival to their last activity.")

    class Meta:
        model = Participant
        fields = [
            "prolific_id", "session_id", "study_id", "pseudonym", "outcome", "code_given", "done",
            "minutes", "created_at", "finished_at",
        ]  # fmt: skip


class CrowdLinks(ProjectAPIView, generics.ListAPIView):
    """The project's crowd links, for raters and for evaluators."""

    queryset = CrowdLink.objects.filter(secret="").order_by("-id")
    serializer_class = CrowdLinkSerializer

    @extend_schema(responses={201: NewCrowdLinkSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Makes a link."""
        link = CrowdLink(**self.validated())
        url = study_url(request, self.store(link))
        return Response({**CrowdLinkSerializer(link).data, "url": url}, 201)

    def store(self, link: CrowdLink) -> str:
        return make_crowd_link(actor=self.actor, link=link)


class OneCrowdLink(ProjectAPIView, generics.RetrieveUpdateAPIView):
    """One link. Its limits and screen-out code can change, and it can be closed."""

    http_method_names = ["get", "patch", "head", "options"]
    queryset = CrowdLink.objects.filter(secret="")
    serializer_class = CrowdLinkChangeSerializer

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        link, changes = serializer.instance, dict(serializer.validated_data)
        if "is_open" in changes:
            set_crowd_link_open(actor=self.actor, link=link, is_open=changes.pop("is_open"))
        if changes:
            change_crowd_link(actor=self.actor, link=link, **changes)


class Participants(ProjectAPIView, generics.ListAPIView):
    """Everyone whom the link has admitted, with their outcome."""

    queryset = Participant.objects.none()
    serializer_class = ParticipantSerializer

    def get_queryset(self) -> QuerySet[Participant]:
        link = get_object_or_404(prolific_links(self.actor.project), pk=self.kwargs["pk"])
        return participants_of(link)
