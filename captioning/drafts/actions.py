"""Stores and deletes drafts, from any captioner or from a file."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_noop

from annotation.models import Caption, Draft
from annotation.rating.checks import MAX_CAPTION_CHARACTERS
from annotation.supervision.rules import change_rules
from earmark.errors import InputError
from earmark.files.candidates import match_candidates
from earmark.files.clip_names import Part
from earmark.files.label_rows import MAX_DRAFTER_LENGTH, LabelFile
from earmark.messages import Message
from earmark.progress import batched
from earmark.text.user_input import known_spelling
from projects.models import Clip, Member, Project, Role, audit
from projects.sqlite import let_others_write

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


def unusable_as_draft(text: str) -> Message | None:
    """Why a rater could not submit `text`, if so."""
    if len(text) > MAX_CAPTION_CHARACTERS:
        return Message(
            "A caption can have %(limit)s characters at most.", limit=MAX_CAPTION_CHARACTERS
        )
    return None if any(map(str.isalnum, text)) else Message("The draft has no words.")


def store_drafts(*, actor: Member, drafts: Iterable[tuple[int, str]], drafted_by: str) -> int:
    """Stores each clip's draft, in place of any earlier one, and returns how many it stored.

    `drafts` are pairs of a clip's id and a text. A project's first drafts switch `show_drafts` on.
    """
    actor.require(Role.ADMIN)
    count = 0
    for batch in batched(drafts, BATCH):
        count += _store(actor.project, dict(batch), drafted_by[:MAX_DRAFTER_LENGTH])
        let_others_write()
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
    wanted = dict(
        clips_to_draft(project, splits=splits, only_first=only_first).values_list("name", "pk")
    )
    # Names are matched among all clips, or a labelled clip's row could go to one named like it.
    every = project.clips.values_list("name", "source", "offset", "duration")
    parts = {clip[0]: Part.of_clip(*clip) for clip in every}
    found = match_candidates(file, parts, parts)
    drafts, result = {}, Drafted(warnings=found.warnings)
    for clip, label in found.captions.items():
        if label is None or clip not in wanted:
            continue
        if cause := unusable_as_draft(label.caption):
            where = {"name": file.name, "row": label.row, "cause": cause}
            result.warnings.append(Message("%(name)s, row %(row)s: %(cause)s", **where))
        else:
            drafts[wanted[clip]] = label.caption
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
    result.count = store_drafts(actor=actor, drafts=drafts.items(), drafted_by=name)
    audit(actor, gettext_noop("Added drafts from a file"), f"{name}: {result.count}")
    return result


@transaction.atomic
def delete_drafts(*, actor: Member) -> None:
    """Deletes the drafts, and asks the questions again. Captions keep those they began as."""
    actor.require(Role.ADMIN)
    count, _ = actor.project.drafts.all().delete()
    change_rules(actor=actor, show_drafts=False, ask_questions=True)
    audit(actor, gettext_noop("Deleted the drafts"), count)


@transaction.atomic
def _store(project: Project, texts: Mapping[int, str], drafted_by: str) -> int:
    if not project.drafts.exists():
        project.rules.show_drafts = True
        project.rules.save(update_fields=["show_drafts"])
    clips = project.clips.filter(pk__in=texts).values_list("pk", flat=True)
    drafts = Draft.objects.bulk_create(
        [Draft(project=project, clip_id=pk, text=texts[pk], drafted_by=drafted_by) for pk in clips],
        update_conflicts=True,
        update_fields=["text", "drafted_by"],
        unique_fields=["clip"],
    )
    return len(drafts)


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
