from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.crowds.api import CrowdLinks
from annotation.crowds.participants import Ending, ending_of
from annotation.models import CrowdLink
from annotation.rating.eligibility import STOPPED, is_stopped
from evaluation.recruiting.crowd import links_to, make_study_link
from evaluation.studies.api import InStudyView
from projects.api import ProjectAPIView
from projects.models import Role


class StudyLinks(InStudyView, CrowdLinks):
    """The crowd links that lead to one study."""

    def get_queryset(self) -> QuerySet[CrowdLink]:
        return links_to(self.study).order_by("-id")

    def store(self, link: CrowdLink) -> str:
        return make_study_link(actor=self.actor, study=self.study, link=link)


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
