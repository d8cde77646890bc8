"""The evaluator's side of the API. Nothing here may tell whose a caption is, or what is a check."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.events import Events, events_field
from annotation.models import Flag
from evaluation.models import Sheet, Study
from evaluation.studies.kinds import KINDS, kind_of
from evaluation.studies.progress import workload
from evaluation.studies.sheets import next_sheet, skip_sheet, submit_sheet
from evaluation.studies.shown_text import shown_texts, shown_timelines
from projects.api import ProjectAPIView
from projects.languages import localized
from projects.media.api import PlaybackSerializer, playback
from projects.models import Clip, Role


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
    events = events_field(required=False, help_text="In a timed study. `text` has a line for each.")
    words = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Errors: what can be marked."
    )


class SheetCriterionSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    question = serializers.CharField()
    lowest = serializers.IntegerField()
    labels = serializers.ListField(child=serializers.CharField(), help_text="From `lowest` up.")


class SheetContentSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    clip = PlaybackSerializer()
    language = serializers.CharField()
    kind = serializers.ChoiceField(list(KINDS))
    criteria = SheetCriterionSerializer(many=True)
    question = serializers.CharField(help_text="That of the first criterion.")
    scale = serializers.ListField(child=serializers.CharField(), help_text="Its labels.")
    each_score_once = serializers.BooleanField()
    captions = SheetCaptionSerializer(many=True)
    sounds = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Errors: to tick as missing."
    )
    ratings_url = serializers.CharField()


class SheetSerializer(SheetContentSerializer):
    skip_url = serializers.CharField()
    workload = WorkloadSerializer()


class ScoresSerializer(serializers.Serializer):
    scores = serializers.DictField(
        help_text="By caption id. Scale: a score or, with several criteria, the scores by their "
        "keys. Pairs: `better`, `worse` or `equal`. Errors: `marked`, the positions of words from "
        "0, and `missing`, a list of sounds."
    )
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


def sheet_content(
    view: ProjectAPIView,
    study: Study,
    clip: Clip,
    texts: Mapping[str, str],
    sounds: Sequence[str],
    timelines: Mapping[str, Events],
) -> dict[str, Any]:
    """What a page needs to show a sheet or a practice sheet.

    `texts` are its captions by id, and `timelines` their events in a timed study.
    """
    content = kind_of(study).content(study, texts, sounds)
    for caption in content["captions"] if timelines else ():
        caption["events"] = timelines[caption["id"]]
    criteria = [
        {
            "key": each["key"],
            "name": localized(each["name"]),
            "question": localized(each["question"]),
            "lowest": each["lowest"],
            "labels": [localized(label) for label in each["labels"]],
        }
        for each in study.criteria
    ]
    return {
        "clip": playback(view.request, view.actor, clip),
        "kind": study.kind,
        "language": study.language,
        "criteria": criteria,
        "question": criteria[0]["question"],
        "scale": criteria[0]["labels"],
        "each_score_once": study.each_score_once,
        **content,
    }


class EvaluatorView(ProjectAPIView):
    roles = (Role.EVALUATOR,)

    def sheet(self) -> Sheet:
        shown = self.actor.sheets.visible().filter(is_automatic=False)
        return get_object_or_404(shown.to_show(), pk=self.kwargs["pk"])


class Sheets(EvaluatorView):
    serializer_class = NextSheetSerializer

    @extend_schema(responses={200: SheetSerializer, 204: None})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """The evaluator's open sheet, or a new one; 204 when no open study has one left."""
        sheet = next_sheet(actor=self.actor, after=self.validated().get("after"))
        if sheet is None:
            return Response(status=204)
        route, entry = [self.actor.project.slug, sheet.pk], sheet.study_clip
        texts, timelines = shown_texts(sheet), shown_timelines(sheet)
        return Response(
            {
                "id": sheet.pk,
                **sheet_content(self, sheet.study, entry.clip, texts, entry.sounds, timelines),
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
        body["seconds"] = min(elapsed, body.get("seconds", elapsed))
        is_new = submit_sheet(actor=self.actor, sheet=sheet, **body)
        closed_at = sheet.study.closed_at
        is_closed = bool(closed_at and sheet.submitted_at and sheet.submitted_at > closed_at)
        stored = {"version": sheet.version, "is_closed": is_closed}
        return Response({**workload(self.actor), **stored}, status=201 if is_new else 200)


class SheetSkip(EvaluatorView):
    serializer_class = SheetSkipSerializer

    @extend_schema(responses=WorkloadSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Leaves the clip to someone else. `flag` tells the admins what is wrong with it."""
        skip_sheet(actor=self.actor, sheet=self.sheet(), **self.validated())
        return Response(workload(self.actor))
