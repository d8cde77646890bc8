"""The API for projects themselves."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import signed_in_user
from projects.api import APIView, ProjectAPIView
from projects.models import Project, Role
from projects.setup.actions import change_project, create_project
from projects.setup.views import ProjectForm


class ProjectSerializer(serializers.ModelSerializer):
    scenes = serializers.ListSerializer[Any](
        child=serializers.CharField(max_length=200), default=list
    )

    class Meta:
        model = Project
        fields = ["slug", *ProjectForm.Meta.fields, "is_generated"]
        read_only_fields = ["is_generated"]


class Projects(APIView, generics.ListCreateAPIView):
    """The projects that you are a member of. Only a site admin can create one."""

    queryset = Project.objects.none()
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        own = Project.objects.filter(members__user=self.request.user.pk, members__is_active=True)
        return own.prefetch_related("scenes").order_by("id")

    def perform_create(self, serializer: Any) -> None:
        fields = dict(serializer.validated_data)
        scenes = fields.pop("scenes")
        serializer.instance = Project(**fields)
        create_project(
            creator=signed_in_user(self.request), project=serializer.instance, scenes=scenes
        )


class ProjectDetail(ProjectAPIView, generics.RetrieveAPIView):
    """The project's settings."""

    roles = tuple(Role)
    serializer_class = ProjectSerializer

    def get_object(self) -> Project:
        return self.actor.project

    def patch(self, request: Request, **kwargs: Any) -> Response:
        """An admin changes the settings that are given. The slug stays."""
        self.actor.require(Role.ADMIN)
        project = Project.objects.get(pk=self.actor.project.pk)
        serializer = self.get_serializer(project, data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        fields = dict(serializer.validated_data)
        scenes = fields.pop("scenes", project.scene_names)
        for name, value in fields.items():
            setattr(project, name, value)
        change_project(actor=self.actor, project=project, scenes=scenes)
        return Response(self.get_serializer(Project.objects.get(pk=project.pk)).data)
