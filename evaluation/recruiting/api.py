from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.crowds.api import CrowdLinks
from annotation.crowds.links import entry_path
from annotation.crowds.participants import Ending, ending_of
from annotation.models import CrowdLink
from annotation.rating.eligibility import STOPPED, is_stopped
from evaluation.recruiting.crowd import (
    close_listener_link,
    links_to,
    listener_link,
    make_study_link,
    open_listener_link,
)
from evaluation.studies.api import InStudyView
from projects.api import ProjectAPIView
from projects.models import Role
from projects.pages import link_for_others


class StudyLinks(InStudyView, CrowdLinks):
    """The crowd links that lead to one study."""

    def get_queryset(self) -> QuerySet[CrowdLink]:
        return links_to(self.study).order_by("-id")

    def store(self, link: CrowdLink) -> str:
        return make_study_link(actor=self.actor, study=self.study, link=link)


class ListenerLinkSerializer(serializers.Serializer):
    link = serializers.CharField(read_only=True, allow_null=True, help_text="Null unless open.")
    replace = serializers.BooleanField(
        write_only=True, default=False, help_text="Give it a new address, and end the old one."
    )


class ListenerLink(InStudyView):
    serializer_class = ListenerLinkSerializer

    def get(self, request: Request, **kwargs: Any) -> Response:
        """The study's own link, at which a listener gives a name and gets this study alone."""
        link = listener_link(self.study)
        path = entry_path(link.secret) if link and link.is_open else None
        return Response({"link": path and link_for_others(request, path)})

    def post(self, request: Request, **kwargs: Any) -> Response:
        """Makes the link, opens it again or replaces it."""
        open_listener_link(actor=self.actor, study=self.study, **self.validated())
        return self.get(request)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Closes the link. Those who are in can finish."""
        close_listener_link(actor=self.actor, study=self.study)
        return Response(status=204)


class EndingSerializer(serializers.Serializer):
    closing = serializers.CharField()
    completion_code = serializers.CharField()
    completion_url = serializers.CharField()


class Completion(ProjectAPIView):
    roles = (Role.EVALUATOR,)
    serializer_class = EndingSerializer

    def get(self, request: Request, **kwargs: Any) -> Response:
        """A crowd participant's completion code, once no sheet is left. Until then it is empty."""
        ending = ending_of(self.actor, Role.EVALUATOR)
        if not ending.closing and is_stopped(self.actor):
            ending = Ending(str(STOPPED))
        return Response(self.get_serializer(ending).data)
