"""Stores and describes systems. `evaluation`, a layer above, scores them through signals."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from annotation.corpus import CaptionRecord, ClipRecord
from annotation.corpus_queries import stream_clips
from annotation.models import Assignment
from captioning.models import Snapshot, System, SystemCaption
from earmark.errors import InputError
from earmark.events import events_from_json
from earmark.progress import batched
from earmark.scoring.authorship import (
    content_of,
    copied_references,
    is_marked_as_machines,
    letters_of,
)
from earmark.scoring.references import count_drafted
from earmark.splits import scoring_split
from projects.bulk import insert_rows
from projects.hiding import hidden_while_built
from projects.models import Job, Member, Project, Role
from projects.planner import refresh_statistics
from projects.transactions import short_transaction

BATCH = 2000

# Sent with `system` and `actor` once the system is stored, outside any transaction.
system_ready = Signal()
# Sent with `system`. The receiver returns a `ScoreSummary`, or None.
scores_wanted = Signal()

# Results put these rows beside the systems'.
RESERVED_NAMES = {
    "human",
    "humanreferences",
    "machinereferences",
    "deaf",
    "deafbaseline",
    "shuffled",
}


@dataclass(frozen=True)
class ScoreSummary:
    """A system's scores by column, such as `bleu_4`. The mappings are empty until it is scored."""

    url: str
    job: Job | None = None  # The scoring that it is waiting for.
    scores: Mapping[str, float] = field(default_factory=dict)
    references: Mapping[str, float] = field(default_factory=dict)
    references_name: str = ""  # As on the leaderboard: "Human" only if people wrote them.
    deaf: Mapping[str, float] = field(default_factory=dict)
    signatures: Mapping[str, str] = field(default_factory=dict)


def scores_of(system: System | None) -> ScoreSummary | None:
    """The system's scores, or None if it is on no leaderboard."""
    answers: list[tuple[Any, Any]] = scores_wanted.send(System, system=system) if system else []
    return next((answer for _, answer in answers if answer), None)


def add_system(
    *, actor: Member, system: System, captions: Iterable[SystemCaption], score: bool = True
) -> System:
    """Stores an unsaved system with its unsaved captions. A name that is taken gets a number.

    With `score`, it is scored at once if there is anything to score it by.
    """
    with captions_written(actor, system, captions):
        publish_system(system)
    if score:
        system_ready.send(System, system=system, actor=actor)
    return system


@contextmanager
def captions_written(
    actor: Member, system: System, captions: Iterable[SystemCaption]
) -> Iterator[None]:
    """Stores an unsaved system as hidden. It stays only if the block calls `publish_system`."""
    actor.require(Role.ADMIN)
    system.project = actor.project
    system.language = system.language or actor.project.language
    system.name = _free_name(system)
    with hidden_while_built(system):
        for batch in batched(captions, BATCH):
            for row in batch:
                row.system = system
            with short_transaction():
                system.renew()
                insert_rows(batch)
        refresh_statistics(SystemCaption)
        system.drafted_references = drafted_by(system, _clips_with_drafts(system))
        yield


@transaction.atomic
def publish_system(system: System) -> None:
    system.project.lock()
    system.name = _free_name(system)  # Another may have taken it meanwhile.
    system.publish()


def _free_name(system: System) -> str:
    taken, wanted = set(system.project.systems.values_list("name", flat=True)), system.name
    names = (wanted if number == 1 else f"{wanted[:190]} ({number})" for number in count(1))
    return next(name for name in names if name not in taken and not is_reserved(name))


def checked_split(snapshot: Snapshot, split: str) -> str:
    if split not in snapshot.splits:
        raise InputError(
            "%(name)s has no split %(split)s. Its splits: %(splits)s.",
            name=snapshot,
            split=split,
            splits=", ".join(sorted(snapshot.splits)),
        )
    return split


def checked_language(project: Project, snapshot: Snapshot | None, language: str) -> str:
    """`language`, or by default the project's. Raises if a snapshot has no captions in it."""
    own = project.language
    if snapshot is None:
        return language or own
    language = language or (own if own in snapshot.languages else snapshot.languages[0])
    if language not in snapshot.languages:
        raise InputError(
            "%(name)s has no captions in %(language)s.", name=snapshot, language=language
        )
    return language


def default_split(snapshot: Snapshot) -> str:
    return scoring_split(snapshot.splits) or min(sorted(snapshot.splits), key=snapshot.splits.get)


def is_reserved(name: str) -> bool:
    """Ignores case and punctuation, as the reader of ratings files does."""
    return letters_of(name) in RESERVED_NAMES


def drafted_by(system: System, clips: Iterable[ClipRecord]) -> int:
    """How many of the clips' references began as the system's drafts."""
    drafts = [
        (str(clip.id), caption.draft, caption.drafted_by)
        for clip in clips
        for caption in clip.captions_in(system.language)
        if caption.drafted_by
    ]
    if not drafts:
        return 0
    texts = {str(clip): text for clip, text in system.captions.values_list("clip", "text")}
    # `add_system` numbers a name that is taken.
    names = [system.name, re.sub(r" \(\d+\)$", "", system.name), system.captioner]
    return count_drafted(drafts, names, texts)


def machine_written(
    project: Project, references: Mapping[int, Sequence[CaptionRecord]]
) -> set[tuple[int, str]]:
    """The clip's id and the text of each of these references that a machine wrote.

    That is one that was generated or translated, a draft left as it was, or the caption of a system
    that equals a reference on most clips, since its file was then imported as references.
    """
    known = {(clip, _content(e.text, e.events)) for clip, own in references.items() for e in own}
    drafts = Assignment.objects.filter(clip__project=project).exclude(draft_events=[])
    timed_drafts = drafts.values_list("clip", "draft_events") if project.is_timed else ()
    copied = {(clip, _content("", events)) for clip, events in timed_drafts}
    for system in project.systems.all():
        rows = system.captions.exclude(text="").values_list("clip", "text", "events").iterator()
        captions = {(pk, _content(text, events)) for pk, text, events in rows if references.get(pk)}
        copied |= copied_references(known, captions)
    return {
        (clip, each.text)
        for clip, own in references.items()
        for each in own
        if is_marked_as_machines(each.text, each.origin, each.draft, each.drafted_by)
        or (clip, _content(each.text, each.events)) in copied
    }


def _content(text: str, events: Sequence[Mapping[str, Any]]) -> Hashable:
    return content_of(text, events_from_json(events))


def _clips_with_drafts(system: System) -> Iterable[ClipRecord]:
    if snapshot := system.snapshot:
        has_drafts = snapshot.drafted_captions.get(system.split)
        return snapshot.stream_clips(system.split) if has_drafts else ()
    captioned = system.project.clips.filter(system_captions__system=system)
    drafted = system.project.captions.exclude(drafted_by="").filter(clip__in=captioned)
    return stream_clips(system.project, among=captioned) if drafted.exists() else ()


def training_overlap(system: System) -> str:
    """A warning if it is a model that captioned clips that it was trained on, or else ""."""
    if count := system.details.get("training_clips"):
        text = _(
            "%(system)s was trained on %(count)s of the clips that it captioned, which flatters it."
        )
        return text % {"system": system, "count": f"{count:,}"}
    return ""


def system_methods(system: System) -> Iterator[str]:
    """`captioner_methods`, and what its failures mean for automatic scores."""
    yield from captioner_methods(system)
    if system.details and (usage := system.details["usage"])["failed"]:
        yield _("It gave no caption for %(failed)s of %(clips)s clips, which score 0.") % usage


def captioner_methods(system: System) -> Iterator[str]:
    """The sentences of a paper's methods that say how a captioner made the system, if one did."""
    if not system.details:
        return
    details, usage = system.details, system.details["usage"]
    dates = usage["dates"] or [system.created_at.date().isoformat()]
    yield _("The system “%(name)s” is the captioner %(captioner)s, run on %(date)s.") % {
        "name": system.name,
        "captioner": details["captioner"],
        "date": " – ".join(sorted({dates[0], dates[-1]})),
    }
    if details["model"]:
        yield _("Its model was %(model)s.") % details
    if others := [model for model in usage["models"] if model != details["model"]]:
        yield _("The service reported the model as %(models)s.") % {"models": ", ".join(others)}
    if details["prompt"]:
        yield _("Its prompt was “%(prompt)s”.") % details
    if timing := details.get("timing"):
        by_reply = _("It got at most %(window)g s at a time, and times were read from its answers.")
        by_window = _("It described windows of %(window)g s, and equal neighbours were joined.")
        yield (by_reply if timing["tells_times"] else by_window) % timing
    if details["settings"]:
        settings = sorted(details["settings"].items())
        listed = ", ".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in settings)
        yield _("Its settings were %(settings)s.") % {"settings": listed}
    if removed := usage.get("removed"):
        kinds = ", ".join(f"{_(wrapping)} ({count:,})" for wrapping, count in removed.items())
        yield _("These were removed from its answers: %(kinds)s.") % {"kinds": kinds}
