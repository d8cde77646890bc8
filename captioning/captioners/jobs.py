"""The jobs that try a captioner on five clips, and that make a system of its captions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.corpus_queries import find_snapshot
from captioning.captioners.choices import Choice, find_run, require_unchanged, settings_of
from captioning.captioners.clips import caption_clips, require_same_model
from captioning.models import Run, Snapshot, System, SystemCaption
from captioning.systems import (
    captions_written,
    checked_language,
    checked_split,
    default_split,
    publish_system,
    system_ready,
)
from earmark.errors import InputError
from earmark.progress import Progress
from earmark.services.captioners.answers import TRIAL_CLIPS, Usage
from projects.errors import explain
from projects.jobs.kinds import JobKind
from projects.models import Clip, Job, Member, Project, Queue, Role

RECENT_JOBS = 20

TRIAL = JobKind(
    "captioner_trial",
    gettext_noop("Trial of a captioner"),
    "captioning.captioners.jobs.run_trial",
    unique_by=("choice", "clips"),
)
CAPTION_SPLIT = JobKind(
    "caption_split",
    gettext_noop("Captioning clips"),
    "captioning.captioners.jobs.caption_split",
    Queue.LONG,
    unique_by=("choice", "snapshot", "split"),
)


def jobs_to_show(project: Project, kind: JobKind) -> list[Job]:
    """The newest job, those under way, and recent failures whose work was not started again."""
    shown = []
    later: list[object] = []
    for job in project.jobs.filter(kind=kind.name)[:RECENT_JOBS]:
        work = [job.arguments.get(name) for name in kind.unique_by]
        is_unresolved = job.state == Job.State.FAILED and work not in later
        if not later or not job.is_finished or is_unresolved:
            shown.append(job)
        later.append(work)
    return shown


def clips_of(project: Project, snapshot: Snapshot | None, split: str) -> QuerySet[Clip]:
    """The clips with a recording: of a snapshot's split, or else of the project's current data."""
    if snapshot is None:
        clips = project.clips.with_audio().filter(state__in=[Clip.State.ACTIVE, Clip.State.PRIVATE])
        return clips.filter(split=split) if split else clips
    split = checked_split(snapshot, split or default_split(snapshot))
    entries = snapshot.clips.filter(split=split, has_media=True)
    return Clip.objects.filter(pk__in=entries.values("clip"))


def start_system(
    *,
    actor: Member,
    choice: Choice,
    snapshot: Snapshot | None = None,
    split: str = "",
    name: str = "",
    retry_failed: bool = False,
    completes: System | None = None,
    clip_ids: Sequence[int] = (),
    score: bool = True,
) -> Job:
    """Starts the job that makes a system of `clips_of`, or only of those among `clip_ids`.

    It takes over the captions of the system that it `completes`, and asks only for the others.
    `score` is as in `add_system`.
    """
    actor.require(Role.ADMIN)
    project, split = actor.project, split or (default_split(snapshot) if snapshot else "")
    checked_language(project, snapshot, choice.language)
    if not clips_of(project, snapshot, split).exists():
        if split:
            raise InputError("No clip of %(split)s has a recording.", split=split)
        raise InputError("The project has no clips yet. Add their audio first.")
    if completes:
        require_unchanged(choice.open(project), completes.details)
    run = find_run(project, choice.captioner)
    name = name.strip()[:200] or (run.name if run else choice.captioner)
    return CAPTION_SPLIT.start(
        actor,
        subject=f"{name} · {split}" if split else name,
        page=reverse("captioners:list", args=[project.slug]),
        name=name,
        retry_failed=retry_failed,
        completes=completes and completes.pk,
        choice=asdict(choice),
        snapshot=snapshot and snapshot.number,
        split=split,
        clips=list(clip_ids),
        score=score,
    )


def caption_split(job: Job, progress: Progress) -> dict[str, Any]:
    if not job.project.systems.filter(job=job).exists():
        system, captions = _caption(job, progress)
        with captions_written(job.actor, system, captions), transaction.atomic():
            job.project.lock()  # An earlier attempt, presumed dead, may have got here first.
            if not job.project.systems.filter(job=job).exists():
                system.job = job
                publish_system(system)
    system = job.project.systems.get(job=job)
    if job.arguments.get("score", True):
        system_ready.send(System, system=system, actor=job.actor)
    return {"system": system.pk, **system.details["usage"]}


def _caption(job: Job, progress: Progress) -> tuple[System, list[SystemCaption]]:
    project, split = job.project, job.arguments["split"]
    choice = Choice(**job.arguments["choice"])
    number = job.arguments["snapshot"]
    snapshot = cast(Snapshot, find_snapshot(project, number)) if number else None
    captioner, clips = choice.open(project), clips_of(project, snapshot, split)
    if chosen := job.arguments.get("clips"):
        clips = clips.filter(pk__in=chosen)
    details, usage, captions = settings_of(captioner), Usage(), []
    if earlier := project.systems.filter(pk=job.arguments.get("completes")).first():
        require_unchanged(captioner, earlier.details)
        kept = earlier.captions.exclude(text="").exclude(clip__state=Clip.State.PRIVATE)
        require_same_model(captioner, kept)
        clips = clips.filter(system_captions__system=earlier).exclude(pk__in=kept.values("clip"))
        rows = kept.values("clip_id", "text", "tokens", "events")
        captions = [SystemCaption(**row) for row in rows]
        counts = {"clips": len(captions), "cached": len(captions), "failed": 0}
        usage = Usage(**earlier.details["usage"] | counts)
    for clip, answer in caption_clips(
        project, choice, clips, progress, job.arguments["retry_failed"]
    ):
        usage.add(answer)
        captions.append(SystemCaption.of(clip.pk, answer))
    if captions and usage.failed == usage.clips:
        raise InputError("No clip got a caption. %(cause)s", cause=captions[0].reason)
    run = find_run(project, choice.captioner)
    if run and (count := _count_trained_on(run, captions)):
        details["training_clips"] = count
    has_train_split = snapshot and run and run.train_split in snapshot.splits
    system = System(
        snapshot=snapshot,
        name=job.arguments["name"],
        origin=captioner.kind,
        language=choice.language,
        split=split if snapshot else "",
        train_split=run.train_split if run and has_train_split else "",
        captioner=choice.captioner,
        details=details | {"usage": asdict(usage)},
    )
    return system, captions


def _count_trained_on(run: Run, captions: Sequence[SystemCaption]) -> int:
    if run.is_uploaded or run.snapshot is None:
        return 0
    trained_on = run.snapshot.clips.filter(split=run.train_split).values_list("clip", flat=True)
    return len({each.clip_id for each in captions}.intersection(trained_on.iterator()))


@transaction.atomic
def start_trial(
    *,
    actor: Member,
    choice: Choice,
    clips: QuerySet[Clip],
    page: str = "",
    form: Mapping[str, Any] | None = None,
) -> Job:
    """Tries clips from all over `clips`. `page` shows the result, with `form` filled in again."""
    actor.require(Role.ADMIN)
    sendable = clips.with_audio().exclude(state=Clip.State.PRIVATE)  # type: ignore[attr-defined]
    ids = sorted(sendable.values_list("pk", flat=True))
    if not ids:
        raise InputError("There is no clip to try it on.")
    job = TRIAL.start(
        actor,
        subject=choice.open(actor.project).name,
        page=page,
        choice=asdict(choice),
        clips=ids[:: max(1, len(ids) // TRIAL_CLIPS)][:TRIAL_CLIPS],
        total=len(ids),
        form={name: value for name, value in (form or {}).items() if name != "csrfmiddlewaretoken"},
    )
    if page:
        job.page += f"?trial={job.pk}"
        job.save(update_fields=["page"])
    return job


def trial_of(request: HttpRequest, actor: Member) -> Job | None:
    """The trial that the page's address names."""
    number = request.GET.get("trial", "")
    is_valid = number.isdecimal() and len(number) < 10
    return actor.project.jobs.filter(kind=TRIAL.name, pk=number).first() if is_valid else None


def run_trial(job: Job, progress: Progress) -> dict[str, Any]:
    choice = Choice(**job.arguments["choice"])
    clips = job.project.clips.filter(pk__in=job.arguments["clips"])
    # Failures are asked for again: the admin may be trying whether a change has cured them.
    answers = caption_clips(job.project, choice, clips, progress, retry_failed=True)
    rows, usage = [], Usage()
    for clip, answer in sorted(answers, key=lambda pair: pair[0].pk):
        usage.add(answer)
        rows.append(
            {
                "clip": clip.pk,
                "name": clip.name,
                "caption": answer.text,
                "events": answer.events,
                "error": explain(answer.error) if answer.error else "",
                "input_tokens": answer.input_tokens,
                "output_tokens": answer.output_tokens,
                "seconds": answer.seconds,
            }
        )
    estimate = usage.estimate(job.arguments["total"], choice.open(job.project).parallel)
    return {"clips": rows, "estimate": estimate}
