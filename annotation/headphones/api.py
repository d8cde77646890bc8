"""The routes of the headphone check. Nothing here may tell which interval is right."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.headphones import huggins
from annotation.headphones.checking import allow_another_try, answer_trial, start_check
from annotation.models import HeadphoneCheck
from projects.api import ProjectAPIView, returns_file
from projects.models import Role

EXAMPLE_TARGET = 2  # The page says so.


class TrialSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    audio_url = serializers.CharField()
    answer_url = serializers.CharField()


class HeadphoneCheckSerializer(serializers.Serializer):
    state = serializers.ChoiceField(HeadphoneCheck.State.choices)
    trials = TrialSerializer(many=True, help_text="Those that are yet to be answered.")


class TrialAnswerSerializer(serializers.Serializer):
    interval = serializers.IntegerField(help_text="Which noise has the tone: 1, 2 or 3.")


class HeadphoneResultSerializer(serializers.ModelSerializer):
    pseudonym = serializers.CharField(source="member.pseudonym")
    right_answers = serializers.IntegerField()

    class Meta:
        model = HeadphoneCheck
        fields = ["id", "pseudonym", "state", "right_answers", "updated_at"]


class ListenerView(ProjectAPIView):
    roles = (Role.RATER, Role.EVALUATOR)
    serializer_class: type = HeadphoneCheckSerializer

    def respond(self, check: HeadphoneCheck) -> Response:
        slug = self.actor.project.slug
        trials = [
            {
                "number": number,
                "audio_url": reverse("api:headphones-trial-audio", args=[slug, number]),
                "answer_url": reverse("api:headphones-trial", args=[slug, number]),
            }
            for number in range(len(check.answers) + 1, len(check.trials) + 1)
        ]
        return Response({"state": check.state, "trials": trials})


class Check(ListenerView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts the member's headphone check, or says how far it has come."""
        return self.respond(start_check(actor=self.actor))


class Trial(ListenerView):
    serializer_class = TrialAnswerSerializer

    @extend_schema(responses=HeadphoneCheckSerializer)
    def put(self, request: Request, number: int, **kwargs: Any) -> Response:
        """Answers a trial. A second answer to the same trial changes nothing."""
        return self.respond(answer_trial(actor=self.actor, number=number, **self.validated()))


class TrialAudio(ListenerView):
    @returns_file("audio/wav")
    def get(self, request: Request, number: int, **kwargs: Any) -> HttpResponse:
        """Three noises, of which one holds a faint tone over headphones."""
        trials = get_object_or_404(HeadphoneCheck, member=self.actor).trials
        if not 1 <= number <= len(trials):
            raise Http404
        return _sound(huggins.trial_wav(**trials[number - 1]))


class VolumeAudio(ListenerView):
    @returns_file("audio/wav")
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Noise for setting the volume."""
        return _sound(huggins.calibration_wav())


class ExampleAudio(ListenerView):
    @returns_file("audio/wav")
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """A trial that does not count, with the tone in the second noise."""
        return _sound(huggins.trial_wav(seed=0, target=EXAMPLE_TARGET))


class ResultView(ProjectAPIView):
    # Until a check is over, its number of right answers would tell an admin who takes it too much.
    queryset = HeadphoneCheck.objects.finished()
    project_field = "member__project"
    serializer_class = HeadphoneResultSerializer


class Results(ResultView, generics.ListAPIView):
    """The headphone checks that are over, latest first."""


class OneResult(ResultView, generics.RetrieveDestroyAPIView):
    """One member's result. Deleting it gives them another try."""

    def perform_destroy(self, instance: HeadphoneCheck) -> None:
        allow_another_try(actor=self.actor, member=instance.member)


def _sound(content: bytes) -> HttpResponse:
    # Not cached: the same address has other sounds for another try, or for another member.
    return HttpResponse(content, content_type="audio/wav", headers={"Cache-Control": "no-store"})
