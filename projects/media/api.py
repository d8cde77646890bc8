"""Serves clips to members. Pages use these routes too, with their session."""

from typing import Any

from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request

from projects.api import ProjectAPIView, returns_file
from projects.downloads import seekable
from projects.media.jobs import request_analysis
from projects.media.names import ANALYSIS, SPECTROGRAM, beside
from projects.models import Clip, Member, Role
from projects.signals import clip_requested


class PlaybackSerializer(serializers.Serializer):
    """The shape of `playback`."""

    id = serializers.IntegerField()
    audio_url = serializers.URLField()
    video_url = serializers.URLField(allow_null=True)
    duration = serializers.FloatField()
    peaks = serializers.ListField(child=serializers.IntegerField())


def playback(request: HttpRequest, actor: Member, clip: Clip) -> dict[str, Any]:
    """What a player needs. The name is left out, since it often says what there is to hear."""

    def url(route: str) -> str:
        return request.build_absolute_uri(reverse(route, args=[actor.project.slug, clip.pk]))

    return {
        "id": clip.pk,
        "audio_url": url("api:clip-audio"),
        "video_url": url("api:clip-video") if clip.video and actor.project.show_video else None,
        "duration": clip.duration,
        "peaks": list(bytes(clip.peaks)),
    }


class ClipMediaView(ProjectAPIView):
    roles = tuple(Role)

    def audible_clip(self) -> Clip:
        """Admins hear every clip. Others hear those that they were given, unless private."""
        actor = self.actor
        clip = get_object_or_404(Clip.objects.audible_to(actor), pk=self.kwargs["pk"])
        if not actor.is_admin:
            answers = clip_requested.send(Clip, member=actor, clip=clip)
            if not any(is_given for _, is_given in answers):
                raise Http404
        return clip


class ClipAudio(ClipMediaView):
    @returns_file("audio/flac")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """The clip's sound at a standard loudness. Answers Range requests."""
        return seekable(request, self.audible_clip().audio, "audio/flac")


class ClipVideo(ClipMediaView):
    @returns_file("video/mp4")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """The clip with its picture, if the project shows video. Answers Range requests."""
        clip = self.audible_clip()
        if not (clip.video and self.actor.project.show_video):
            raise Http404
        return seekable(request, clip.video, "video/mp4")


class TimelineFileView(ClipMediaView):
    def file(self, file_name: str, content_type: str) -> HttpResponseBase:
        clip = self.audible_clip()
        if not default_storage.exists(beside(clip.audio, ANALYSIS)):
            request_analysis(clip)
            return HttpResponse(status=202, headers={"Cache-Control": "no-store"})
        return seekable(self.request, beside(clip.audio, file_name), content_type)


class ClipAnalysis(TimelineFileView):
    @returns_file("application/json")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """The clip's `onsets`, `quiet_points` and `loud_stretches` in seconds, its `peaks` as
        bytes in base64, and the `levels` of its spectrogram. 202 while a job makes them."""
        return self.file(ANALYSIS, "application/json")


class ClipSpectrogram(TimelineFileView):
    @returns_file("application/octet-stream")
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """A byte for each mel band of each column of each level that the clip's analysis lists.
        Answers Range requests. 202 while a job makes it."""
        return self.file(SPECTROGRAM, "application/octet-stream")
