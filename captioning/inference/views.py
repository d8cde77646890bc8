from django import forms
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from captioning.captioners.forms import CaptionerForm
from captioning.inference.jobs import caption_recording, delete_recording, recordings_of
from captioning.models import Run
from earmark.files.cues import MAX_WINDOW, MIN_WINDOW
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.downloads import seekable
from projects.errors import errors_shown_on
from projects.models import Member
from projects.pages import page_of


class RecordingForm(CaptionerForm):
    is_plain = True

    window = forms.FloatField(
        label=_("Seconds for each caption"),
        help_text=_("For a long recording, try 10. If empty, the whole gets one caption."),
        min_value=MIN_WINDOW,
        max_value=MAX_WINDOW,
        required=False,
    )
    recording = forms.FileField(label=_("Audio or video file"), max_length=255)


@for_admins
def try_model(request: HttpRequest, actor: Member) -> HttpResponse:
    given = (request.POST or request.GET).dict()
    if "run" in given:  # A run's page names it by its number.
        given["captioner"] = Run(pk=given["run"]).captioner_key
    posted = (given, request.FILES) if request.method == "POST" else ()
    form = RecordingForm(actor.project, *posted, initial=given)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(caption_recording(actor=actor, **form.cleaned_data))
    context = {"form": form, "page": page_of(request, recordings_of(actor.project), 10)}
    return render(request, "inference/try.html", context)


@for_admins
def result(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    captioned = get_object_or_404(recordings_of(actor.project), pk=pk)
    return render(request, "inference/result.html", {"captioned": captioned})


@for_admins
def audio(request: HttpRequest, actor: Member, pk: int) -> HttpResponseBase:
    captioned = get_object_or_404(recordings_of(actor.project), pk=pk, captions__isnull=False)
    return seekable(request, captioned.audio, "audio/flac")


@for_admins
def recording_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    captioned = get_object_or_404(recordings_of(actor.project), pk=pk)
    return confirm_deletion(
        request,
        actor,
        captioned,
        name=captioned.name,
        then="inference:try",
        action=lambda: delete_recording(actor=actor, captioned=captioned),
    )
