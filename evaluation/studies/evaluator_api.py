"""The evaluator's side of the API. Nothing here may tell whose a caption is, or what is a check."""

from typing import Any

import regex
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Flag
from annotation.rating.flags import flag_clip
from evaluation.models import Item, Sheet
from evaluation.studies.progress import workload
from evaluation.studies.sheets import next_sheet
from evaluation.studies.submitting import analyse_if_complete, skip_sheet, submit_sheet
from ml.tokens import join_words
from projects.api import ProjectAPIView
from projects.languages import localized
from projects.media.api import PlaybackSerializer, playback
from projects.models import Role

# Not inside a word or a number: "it's", "high-pitched", "2.5".
_PUNCTUATION = regex.compile(r"(?!(?<=\p{Ll})['’-]\p{Ll}|(?<=\d)\.\d)\p{P}")


def plain(text: str) -> str:
    """The text without capitals and punctuation, which would show that a person wrote it."""
    return join_words(_PUNCTUATION.sub(" ", text.lower()).split())


class NextSheetSerializer(serializers.Serializer):
    after = serializers.IntegerField(
        required=False, help_text="An open sheet's id, to load the following sheet ahead of time."
    )


class WorkloadSerializer(serializers.Serializer):
    done = serializers.IntegerField()
    left = serializers.IntegerField(help_text="At most: other evaluators share the work.")
    mean_seconds = serializers.FloatField(allow_null=True)


class SheetCaptionSerializer(serializers.Serializer):
    id = serializers.CharField()
    text = serializers.CharField()


class SheetSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    clip = PlaybackSerializer()
    language = serializers.CharField()
    question = serializers.CharField()
    scale = serializers.ListField(child=serializers.CharField(), help_text="Labels, from 1 up.")
    each_score_once = serializers.BooleanField()
    captions = SheetCaptionSerializer(many=True)
    ratings_url = serializers.CharField()
    skip_url = serializers.CharField()
    workload = WorkloadSerializer()


class ScoresSerializer(serializers.Serializer):
    scores = serializers.DictField(child=serializers.IntegerField(), help_text="By caption id.")
    seconds = serializers.FloatField(required=False, min_value=0, help_text="Time spent on it.")
    version = serializers.IntegerField(
        required=False, help_text="Of the scores that are corrected, or 0. If they changed: 409."
    )


class ScoredSerializer(WorkloadSerializer):
    version = serializers.IntegerField()
    is_closed = serializers.BooleanField(help_text="If so, it counts only once the study reopens.")


class SheetSkipSerializer(serializers.Serializer):
    flag = serializers.ChoiceField(Flag.Reason.choices, required=False)
    note = serializers.CharField(max_length=1000, allow_blank=True, default="")


class EvaluatorView(ProjectAPIView):
    roles = (Role.EVALUATOR,)

    def sheet(self) -> Sheet:
        sheets = self.actor.sheets.select_related("study_clip__study", "study_clip__clip")
        return get_object_or_404(sheets.defer("study_clip__study__analysis"), pk=self.kwargs["pk"])


class Sheets(EvaluatorView):
    serializer_class = NextSheetSerializer

    @extend_schema(responses={200: SheetSerializer, 204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """The evaluator's open sheet, or a new one; 204 when no open study has one left."""
        sheet = next_sheet(actor=self.actor, after=self.validated().get("after"))
        if sheet is None:
            return Response(status=204)
        study = sheet.study
        items = Item.objects.in_bulk([item for _, item in sheet.order])
        shown = plain if study.plain_text else str
        route = [self.actor.project.slug, sheet.pk]
        return Response(
            {
                "id": sheet.pk,
                "clip": playback(request, self.actor, sheet.study_clip.clip),
                "language": study.language,
                "question": localized(study.question),
                "scale": [localized(label) for label in study.scale],
                "each_score_once": study.each_score_once,
                "captions": [{"id": key, "text": shown(items[pk].text)} for key, pk in sheet.order],
                "ratings_url": reverse("api:sheet-ratings", args=route),
                "skip_url": reverse("api:sheet-skip", args=route),
                "workload": workload(self.actor),
            }
        )


class SheetRatings(EvaluatorView):
    serializer_class = ScoresSerializer

    @extend_schema(responses={200: ScoredSerializer, 201: ScoredSerializer})
    def put(self, request: Request, **kwargs: Any) -> Response:
        """Scores every caption. The same again stores nothing new; other scores correct them."""
        sheet, body = self.sheet(), self.validated()
        elapsed = (timezone.now() - sheet.created_at).total_seconds()
        seconds = min(elapsed, body.get("seconds", elapsed))
        is_new = submit_sheet(
            actor=self.actor,
            sheet=sheet,
            scores=body["scores"],
            seconds=seconds,
            version=body.get("version"),
        )
        closed_at = sheet.study.closed_at
        is_closed = bool(closed_at and sheet.submitted_at and sheet.submitted_at > closed_at)
        stored = {"version": sheet.version, "is_closed": is_closed}
        return Response({**workload(self.actor), **stored}, status=201 if is_new else 200)


class SheetSkip(EvaluatorView):
    serializer_class = SheetSkipSerializer

    @extend_schema(responses=WorkloadSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Leaves the clip to someone else. `flag` tells the admins what is wrong with it."""
        sheet, body = self.sheet(), self.validated()
        with transaction.atomic():
            skip_sheet(actor=self.actor, sheet=sheet)
            if "flag" in body:
                clip = sheet.study_clip.clip
                flag_clip(actor=self.actor, clip=clip, reason=body["flag"], note=body["note"])
                analyse_if_complete(sheet.study)
        return Response(workload(self.actor))
