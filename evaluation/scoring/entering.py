"""Chooses the clips that systems are compared on, and the systems that belong on given clips."""

from collections.abc import Sequence

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.corpus_queries import reference_captions
from captioning.models import Snapshot, System, SystemCaption
from captioning.systems import drafted_by
from evaluation.models import Entry
from projects.models import Clip, Project

_IN_DATASET = (Clip.State.ACTIVE, Clip.State.PRIVATE)


def referenced_clips(project: Project, language: str) -> QuerySet[Clip]:
    references = reference_captions(project).filter(language=language, clip=OuterRef("pk"))
    return project.clips.filter(Exists(references), state__in=_IN_DATASET)


def captioned_by(systems: Sequence[System]) -> Q:
    return Q(pk__in=SystemCaption.objects.filter(system__in=systems).values("clip"))


def clips_to_score(project: Project, language: str, systems: Sequence[System]) -> QuerySet[Clip]:
    """The systems' clips that have references or, if none has, all of them.

    Where they have half of a split or more, the rest of it counts too, so that none gains by
    leaving out hard clips. Clips without a split are one group.
    """
    captioned, clips = captioned_by(systems), referenced_clips(project, language)
    if not systems:
        return clips
    if not clips.filter(captioned).exists():
        clips = project.clips.filter(state__in=_IN_DATASET)
    if not clips.filter(captioned, original="").exists():
        clips = clips.exclude(original="")
    counts = (
        clips.order_by()
        .values_list("split")
        .annotate(Count("pk"), own=Count("pk", filter=captioned))
    )
    whole = [split for split, total, own in counts if 2 * own >= total]
    return clips.filter(captioned | Q(split__in=whole))


def fits(system: System, snapshot: Snapshot, split: str) -> bool:
    """Whether the system and the frozen clips share half of the smaller of the two sets.

    One that was made for a split has to have half of the frozen clips, and stays off other splits.
    """
    if system.snapshot_id and snapshot.number:
        return (system.snapshot_id, system.split) == (snapshot.pk, split)
    frozen = snapshot.clips.filter(split=split).values("clip")
    shared, size = system.captions.filter(clip__in=frozen).count(), snapshot.splits[split]
    if not system.snapshot_id:
        size = min(size, system.captions.count())
    return 2 * shared >= size > 0


def enter_systems(
    snapshot: Snapshot, split: str, language: str, chosen: Sequence[System] = ()
) -> None:
    """Puts the `chosen` systems on these clips' leaderboards, and all others that fit."""
    part = {"snapshot": snapshot, "split": split}
    others = snapshot.project.systems.filter(language=language).exclude(**part)
    for system in others.exclude(pk__in=Entry.objects.filter(**part).values("system")):
        if system in chosen or fits(system, snapshot, split):
            clips = snapshot.stream_clips(split) if snapshot.drafted_captions.get(split) else ()
            counts = {"drafted_references": drafted_by(system, clips)}
            system.entries.get_or_create(**part, defaults=counts)
            if snapshot.hidden_until:
                snapshot.renew()
