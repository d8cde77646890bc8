"""Stores and deletes drafts, from any captioner or from a file."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_noop

from annotation.events import Events, clean_events
from annotation.models import Caption, Draft
from annotation.rating.checks import MAX_CAPTION_CHARACTERS
from annotation.supervision.rules import change_rules
from earmark.errors import InputError
from earmark.events import events_as_json, events_from_json, joined_caption
from earmark.files.candidates import keep_spans_within, match_candidates
from earmark.files.clip_names import Part
from earmark.files.label_rows import MAX_DRAFTER_LENGTH, LabelFile
from earmark.messages import Message
from earmark.progress import batched
from earmark.text.user_input import known_spelling
from projects.hiding import remove
from projects.models import Clip, Member, Project, Role, audit
from projects.transactions import short_transaction

BATCH = 500


@dataclass
class Drafted:
    """How many drafts were stored, and what was left out."""

    count: int = 0
    warnings: list[Message] = field(default_factory=list)


def clips_to_draft(
    project: Project, *, splits: Collection[str] = (), only_first: bool = False
) -> QuerySet[Clip]:
    """The clips in use that no person has captioned in the project's language. Raises for none."""
    captions = Caption.objects.filter(
        clip=OuterRef("pk"), language=project.language, state__in=Caption.COUNTED
    ).exclude(origin=Caption.Origin.GENERATED)
    clips = project.clips.offerable().filter(~Exists(captions))
    if splits:
        clips = clips.filter(split__in=_known_splits(project, splits))
    if only_first:
        clips = clips.filter(is_first=True)
    if not clips.exists():
        raise InputError(
            "There is nothing to draft: none of these clips is in use, has audio and lacks a "
            "caption."
        )
    return clips


def checked_draft(
    project: Project, clip_id: int, duration: float | None, text: str, events: Events
) -> Draft:
    """An unsaved draft. Raises if a rater could not submit it."""
    if len(text) > MAX_CAPTION_CHARACTERS:
        raise InputError(
            "A caption can have %(limit)s characters at most.", limit=MAX_CAPTION_CHARACTERS
        )
    if not (events or any(map(str.isalnum, text))):
        raise InputError("The draft has no words.")
    # A text that only repeats the events' sentences would be a poor caption to start from.
    text = "" if text == joined_caption(events_from_json(events)) else text
    events = clean_events(events, project, duration)
    return Draft(project=project, clip_id=clip_id, text=text, events=events)


def store_drafts(*, actor: Member, drafts: Iterable[Draft], drafted_by: str) -> int:
    """Stores unsaved drafts, in place of any earlier ones, and returns how many it stored.

    A project's first drafts switch `show_drafts` on.
    """
    actor.require(Role.ADMIN)
    count = 0
    for batch in batched(drafts, BATCH):
        count += _store(actor.project, batch, drafted_by[:MAX_DRAFTER_LENGTH])
    return count


def draft_from_file(
    *,
    actor: Member,
    file: LabelFile,
    name: str = "",
    splits: Collection[str] = (),
    only_first: bool = False,
    **rules: object,
) -> Drafted:
    """Stores the file's captions as drafts by `name`, which defaults to the file's own.

    Any rules about drafts that are given change before the first draft is stored.
    """
    actor.require(Role.ADMIN)
    project = actor.project
    clips = clips_to_draft(project, splits=splits, only_first=only_first)
    wanted = dict(clips.values_list("name", "pk"))
    # Names are matched among all clips, or a labelled clip's row could go to one named like it.
    every = project.clips.values_list("name", "source", "offset", "duration")
    parts = {clip[0]: Part.of_clip(*clip) for clip in every}
    found = match_candidates(file, parts, parts)
    durations = {name: duration for name, *_, duration in every}
    keep_spans_within(file, found, durations)
    drafts, result = [], Drafted(warnings=found.warnings)
    for clip, label in found.captions.items():
        if label is None or clip not in wanted:
            continue
        pk, duration = wanted[clip], durations[clip]
        try:
            events = events_as_json(label.events)
            drafts.append(checked_draft(project, pk, duration, label.caption, events))
        except InputError as cause:
            where = {"name": file.name, "row": label.row, "cause": cause}
            result.warnings.append(Message("%(name)s, row %(row)s: %(cause)s", **where))
    if others := len(found.captions.keys() - wanted.keys()):
        result.warnings.append(
            Message(
                "Rows left out because their clips have captions, lack audio, are not in use or "
                "were not chosen: %(count)s.",
                count=others,
            )
        )
    if not drafts:
        raise InputError("%(name)s has no draft for any of the clips to draft.", name=file.name)
    if rules:
        change_rules(actor=actor, **rules)
    name = name.strip() or PurePath(file.name).stem
    result.count = store_drafts(actor=actor, drafts=drafts, drafted_by=name)
    audit(actor, gettext_noop("Added drafts from a file"), f"{name}: {result.count}")
    return result


def delete_drafts(*, actor: Member) -> None:
    """Deletes the drafts, and asks the questions again. Captions keep those they began as."""
    actor.require(Role.ADMIN)
    change_rules(actor=actor, show_drafts=False, ask_questions=True)
    audit(actor, gettext_noop("Deleted the drafts"), actor.project.drafts.count())
    remove(actor.project.drafts.all())


@short_transaction()
def _store(project: Project, drafts: Sequence[Draft], drafted_by: str) -> int:
    if not project.drafts.exists():
        project.rules.show_drafts = True
        project.rules.save(update_fields=["show_drafts"])
    by_clip = {draft.clip_id: draft for draft in drafts}
    for draft in drafts:
        draft.drafted_by = drafted_by
    stored = Draft.objects.bulk_create(
        [by_clip[pk] for pk in project.clips.filter(pk__in=by_clip).values_list("pk", flat=True)],
        update_conflicts=True,
        update_fields=["text", "events", "drafted_by"],
        unique_fields=["clip"],
    )
    return len(stored)


def _known_splits(project: Project, splits: Collection[str]) -> list[str]:
    known = project.split_names
    spelled = [known_spelling(split, known) for split in splits]
    if unknown := set(spelled) - set(known):
        raise InputError(
            "The data has nothing under %(wanted)s. It has: %(known)s.",
            wanted=min(unknown),
            known=", ".join(known) or "–",
        )
    return spelled
