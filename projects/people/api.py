from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.api import ProjectAPIView
from projects.models import Member, Role
from projects.pages import link_for_others
from projects.people.invitations import MAX_DAYS, MAX_USES, invite


class MemberSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="__str__")
    roles = serializers.ListField(child=serializers.ChoiceField(Role.choices))

    class Meta:
        model = Member
        fields = ["id", "name", "pseudonym", "roles", "is_active"]


class Members(ProjectAPIView, generics.ListAPIView):
    """Everyone in the project, with the pseudonyms that exports use."""

    queryset = Member.objects.select_related("user").order_by("id")
    serializer_class = MemberSerializer


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices, write_only=True)
    days = serializers.IntegerField(min_value=1, max_value=MAX_DAYS, default=14, write_only=True)
    max_uses = serializers.IntegerField(min_value=1, max_value=MAX_USES, default=1, write_only=True)
    link = serializers.URLField(read_only=True)


class Invitations(ProjectAPIView):
    serializer_class = InvitationSerializer

    @extend_schema(responses={201: InvitationSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Makes an invitation link, which cannot be shown again."""
        path = invite(actor=self.actor, **self.validated())
        return Response({"link": link_for_others(request, path)}, status=201)
