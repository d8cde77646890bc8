from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from annotation.corpus_queries import generated_captions
from captioning.snapshots.jobs import SNAPSHOT
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.models import Job, Member, Project


class SnapshotForm(forms.Form):
    scenes = forms.MultipleChoiceField(
        label=_("Scenes"),
        help_text=_("Tick none to take all of them."),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    with_generated = forms.BooleanField(
        label=_("Let a machine's captions be references"),
        help_text=_("Scores against them say little about what people would write."),
        required=False,
    )

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        choices = [(scene.name, scene.name) for scene in project.scenes.all()]
        self.fields["scenes"].choices = choices  # type: ignore[attr-defined]
        if not choices:
            del self.fields["scenes"]
        if project.is_generated or not generated_captions(project).exists():
            del self.fields["with_generated"]


@for_admins
def snapshot_list(request: HttpRequest, actor: Member) -> HttpResponse:
    form = SnapshotForm(actor.project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        SNAPSHOT.start(actor, page=request.path, **form.cleaned_data)
        return redirect(request.path)
    job = actor.project.jobs.filter(kind=SNAPSHOT.name).first()
    context = {
        "form": form,
        "snapshots": actor.project.snapshots.all(),
        "job": job if job and job.state != Job.State.DONE else None,
    }
    return render(request, "snapshots/list.html", context)


@for_admins
def snapshot_delete(request: HttpRequest, actor: Member, number: int) -> HttpResponse:
    snapshot = get_object_or_404(actor.project.snapshots, number=number)
    return confirm_deletion(request, actor, snapshot, then="snapshots:list")
