"""The job that chooses varied clips and puts them first."""

import functools
import random

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.models import Caption
from annotation.supervision.clip_changes import BulkChange, change_clips
from captioning.training.jobs import offered_features
from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.progress import Progress
from earmark.runtime.installation import has_models
from ml.features.embeddings import SPECTROGRAM, embed, farthest_first
from ml.training.recipe import PAPER_FEATURES
from projects.files import local_copy
from projects.jobs.kinds import JobKind
from projects.models import Clip, Job, Member, Queue

MAX_COUNT = 5000

# Of a larger project, a random sample is compared.
MAX_CANDIDATES = 10_000
MAX_TAKEN = 5000

CHOOSE = JobKind(
    "varied-clips", gettext_noop("Choose varied clips"), "captioning.varied.jobs.choose", Queue.LONG
)


def offered_embeddings() -> dict[str, str]:
    """Their sources by display name. The first is the default."""
    features = offered_features().items() if has_models() else ()
    encoders = {name: source for name, source in features if source not in PAPER_FEATURES}
    return encoders | {SPECTROGRAM: SPECTROGRAM}


def embedding_source(name: str) -> str:
    offered = offered_embeddings()
    if name not in offered:
        raise InputError("Choose an embedding from: %(names)s.", names=", ".join(offered))
    return offered[name]


def choose_varied_clips(*, actor: Member, count: int, embedding: str = "") -> Job:
    """Starts a job that puts `count` more clips first, chosen to cover the collection."""
    embedding = embedding or next(iter(offered_embeddings()))
    embedding_source(embedding)
    if not 1 <= count <= MAX_COUNT:
        raise InputError("Choose 1 to %(limit)s clips.", limit=MAX_COUNT)
    page = reverse("varied:first", args=[actor.project.slug])
    return CHOOSE.start(actor, subject=str(count), page=page, count=count, embedding=embedding)


def choose(job: Job, progress: Progress) -> dict[str, int]:
    """Clips that have captions or are first already count as covering the sounds near them."""
    if job.result:  # An earlier attempt died after its last transaction.
        return job.result
    clips = job.project.clips.offerable().filter(is_silent=False)
    captions = Caption.objects.filter(clip=OuterRef("pk"), state__in=Caption.COUNTED)
    is_taken = Q(is_first=True) | Q(Exists(captions.exclude(origin=Caption.Origin.GENERATED)))
    taken = _sample(clips.filter(is_taken), MAX_TAKEN)
    candidates = _sample(clips.exclude(is_taken), MAX_CANDIDATES)
    if not candidates:
        raise InputError("Every clip with sound has captions or is put first already.")

    ids, sounds = [*taken, *candidates], [*taken.values(), *candidates.values()]
    points = embed(sounds, embedding_source(job.arguments["embedding"]), progress)
    progress("Choosing", 0, 0)
    chosen = [ids[index] for index in farthest_first(points, job.arguments["count"], len(taken))]
    with transaction.atomic():
        count = change_clips(
            actor=job.actor, clips=clips.filter(pk__in=chosen), change=BulkChange.FIRST
        )
        result = {"chosen": count, "compared": len(candidates)}
        Job.objects.filter(pk=job.pk).update(result=result)
    return result


def _sample(clips: QuerySet[Clip], most: int) -> dict[int, Sound]:
    """Sounds by clip id. They are the playable copies, since those are equally loud."""
    ids = list(clips.order_by("pk").values_list("pk", flat=True))
    sampled = Clip.objects.filter(pk__in=random.Random(0).sample(ids, min(most, len(ids))))
    rows = sampled.order_by("pk").values_list("pk", "name", "content_hash", "audio")
    return {
        pk: Sound(name, content_hash, functools.partial(local_copy, audio))
        for pk, name, content_hash, audio in rows
    }
