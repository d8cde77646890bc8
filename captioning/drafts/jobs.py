from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from django.core.files import File
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.models import Draft
from annotation.upload_jobs import UploadKind
from captioning.captioners.choices import Choice, require_unchanged, settings_of
from captioning.captioners.clips import caption_clips, require_same_model
from captioning.drafts.actions import checked_draft, clips_to_draft, draft_from_file, store_drafts
from captioning.uploads import check_captions_size, read_uploaded_captions
from earmark.errors import InputError
from earmark.files.choosing import Where
from earmark.progress import Progress, batched
from earmark.services.captioners.answers import Answer
from projects.errors import explain, explain_first
from projects.jobs.kinds import JobKind
from projects.models import Clip, Job, Member, Project, Queue, Role

STORED_AT_ONCE = 25  # So few that raters can begin while a slow captioner goes on.
FAILURES_KEPT = 100

DRAFT = JobKind(
    "draft",
    gettext_noop("Drafting"),
    "captioning.drafts.jobs.draft",
    Queue.LONG,
    unique_by=("choice", "clips"),
)
DRAFTS_FILE = UploadKind(
    "read_drafts", gettext_noop("Reading a file"), reader="captioning.drafts.jobs.read_drafts"
)


def add_uploaded_drafts(*, actor: Member, file: File, **options: Any) -> dict[str, Any]:
    """As `draft_from_file`, with the reader's `mapping` and `where`.

    Returns the number `drafted`, and `warnings`.
    """
    check_captions_size(file)
    return DRAFTS_FILE.read(actor, file, **options)


def read_drafts(
    *,
    actor: Member,
    file: File,
    mapping: dict[str, str],
    where: Where | None = None,
    **options: Any,
) -> dict[str, Any]:
    labels = read_uploaded_captions(file, mapping, where, timed=actor.project.is_timed)
    drafted = draft_from_file(actor=actor, file=labels, **options)
    return {"drafted": drafted.count, "warnings": explain_first(drafted.warnings)}


def start_drafting(
    *,
    actor: Member,
    choice: Choice,
    splits: Collection[str] = (),
    only_first: bool = False,
    retry_failed: bool = False,
    completes: Job | None = None,
) -> Job:
    """Starts a job in which the captioner drafts the unlabelled clips.

    If it `completes` an earlier job, it asks only for the clips that got no draft then.
    """
    actor.require(Role.ADMIN)
    clips_to_draft(actor.project, splits=splits, only_first=only_first)
    captioner = choice.open(actor.project)
    if completes:
        require_unchanged(captioner, completes.result.get("settings", {}))
    return DRAFT.start(
        actor,
        subject=captioner.name,
        page=reverse("drafts:drafts", args=[actor.project.slug]),
        retry_failed=retry_failed,
        completes=completes and completes.pk,
        choice=asdict(choice),
        clips={"splits": sorted(splits), "only_first": only_first},
    )


def draft(job: Job, progress: Progress) -> dict[str, Any]:
    choice = Choice(**job.arguments["choice"])
    captioner = choice.open(job.project)
    settings = settings_of(captioner)
    clips = clips_to_draft(job.project, **job.arguments["clips"]).order_by("-is_first", "pk")
    if earlier := job.project.jobs.filter(pk=job.arguments.get("completes")).first():
        require_unchanged(captioner, earlier.result.get("settings", {}))
        # Jobs of release 1.1.0 did not record which clips failed.
        missing = earlier.result.get("missing", clips.filter(draft=None))
        done = clips.exclude(pk__in=missing).filter(draft__drafted_by=choice.captioner)
        require_same_model(captioner, job.project.drafts.filter(clip__in=done))
        clips = clips.filter(pk__in=missing)
    answers = caption_clips(job.project, choice, clips, progress, job.arguments["retry_failed"])
    drafted, failures = 0, []
    for batch in batched(answers, STORED_AT_ONCE):
        drafts = []
        for clip, answer in batch:
            try:
                drafts.append(_draft_of(job.project, clip, answer))
            except InputError as error:
                failures.append((clip, error))
        drafted += store_drafts(actor=job.actor, drafts=drafts, drafted_by=choice.captioner)
    return {
        "drafted": drafted,
        "failed": len(failures),
        "missing": [clip.pk for clip, _ in failures],
        "settings": settings,
        "failures": [
            {"clip": clip.name, "error": explain(error)} for clip, error in failures[:FAILURES_KEPT]
        ],
    }


def _draft_of(project: Project, clip: Clip, answer: Answer) -> Draft:
    if answer.error:
        raise answer.error
    return checked_draft(project, clip.pk, clip.duration, answer.text, answer.events)
