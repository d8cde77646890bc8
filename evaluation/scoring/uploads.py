"""Uploads and downloads a system's captions as a file."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePath

from django.core.files import File
from django.db import transaction
from django.http import FileResponse
from django.utils.translation import gettext_noop

from annotation.corpus_queries import stream_clips
from annotation.privacy import private_names
from captioning.models import Snapshot, System, SystemCaption
from captioning.systems import (
    captions_written,
    checked_language,
    checked_split,
    publish_system,
    system_ready,
)
from captioning.uploads import read_uploaded_captions
from earmark.errors import InputError
from earmark.events import events_as_json
from earmark.files.candidates import check_not_references, keep_spans_within, match_candidates
from earmark.files.choosing import ColumnChoice, Where, parse_mapping
from earmark.files.clip_names import Part
from earmark.files.label_rows import LabelFile
from earmark.messages import Message
from earmark.tables import DCASE_ENCODING
from evaluation.models import UploadedScores
from projects.downloads import csv_download
from projects.models import Member, Role, audit


def upload_system(
    *,
    actor: Member,
    file: File,
    snapshot: Snapshot | None = None,
    name: str = "",
    language: str = "",
    split: str = "",
    columns: Sequence[str] = (),
    where: Where | None = None,
    on_columns: Callable[[ColumnChoice], object] = lambda columns: None,
) -> tuple[System, list[Message]]:
    """Reads an uploaded file, and adds it as `add_file_as_system` does.

    `columns` are texts of the form HEADING=ROLE, `where` chooses rows, and `on_columns` is called
    with the columns that were read.
    """
    actor.require(Role.ADMIN)
    labels = read_uploaded_captions(
        file, parse_mapping(columns), where, timed=actor.project.is_timed
    )
    on_columns(labels.columns)
    return add_file_as_system(
        actor=actor, labels=labels, name=name, language=language, snapshot=snapshot, split=split
    )


def add_file_as_system(
    *,
    actor: Member,
    labels: LabelFile,
    name: str = "",
    language: str = "",
    snapshot: Snapshot | None = None,
    split: str = "",
    score: bool = True,
) -> tuple[System, list[Message]]:
    """Adds a system from a file that was read as candidates, and returns it with any warnings.

    It gets the captions of the project's clips, or of one `split`. With a `snapshot` it is made for
    one split of that, by default the one with most of the file's clips.
    """
    actor.require(Role.ADMIN)
    project = actor.project
    language = checked_language(project, snapshot, language)
    clips = {c.name: c for c in (snapshot.stream_clips() if snapshot else stream_clips(project))}
    if not clips:
        raise InputError("The project has no clips yet. Add their audio first.")
    parts = {c.name: Part.of_clip(c.name, c.source, c.offset, c.duration) for c in clips.values()}
    found = match_candidates(labels, clips, parts)
    keep_spans_within(labels, found, {name: clip.duration for name, clip in clips.items()})
    references = {name: [each.text for each in clips[name].captions] for name in found.captions}
    check_not_references(labels, found, references)
    splits = Counter(clips[clip].split for clip in found.captions)
    if snapshot:
        split = checked_split(snapshot, split or splits.most_common(1)[0][0])
    if split and not splits[split]:
        raise InputError("%(name)s has no clip of %(split)s.", name=labels.name, split=split)
    if split and (elsewhere := splits.total() - splits[split]):
        found.warnings.append(
            Message(
                "Captions left out because their clips are not in %(split)s: %(count)s.",
                split=split,
                count=elsewhere,
            )
        )
    system = System(
        name=name or PurePath(labels.name).stem[:200],
        origin=System.Origin.UPLOADED,
        language=language,
        snapshot=snapshot,
        split=split if snapshot else "",
    )
    captions = [
        SystemCaption(
            clip_id=clips[clip].id,
            text=label.caption if label else "",
            tokens=label.tokens if label else None,
            events=events_as_json(label.events) if label else [],
        )
        for clip, label in found.captions.items()
        if split in ("", clips[clip].split)
    ]
    scores = {str(clips[clip].id): own for clip, own in found.scores.items() if own}
    with captions_written(actor, system, captions), transaction.atomic():
        publish_system(system)
        if scores:
            UploadedScores.objects.create(system=system, by_clip=scores)
        audit(actor, gettext_noop("Added a system"), system.name)
    try:
        if score:
            system_ready.send(System, system=system, actor=actor)
    except InputError as obstacle:  # The system is there all the same.
        found.warnings.append(obstacle)
    return system, found.warnings


def captions_download(system: System) -> FileResponse:
    """The captions as CSV in DCASE's layout, with any tokens, events and scores that they have."""
    private = private_names(system.project)
    stored = system.captions.order_by("clip_id").values_list(
        "clip__name", "text", "tokens", "events"
    )
    rows = [
        {"file_name": clip}
        if clip in private
        else {
            "file_name": clip,
            "caption_predicted": text,
            "tokens": " ".join(tokens or ()),
            "events": json.dumps(events, ensure_ascii=False, sort_keys=True) if events else "",
        }
        for clip, text, tokens, events in stored
    ]
    optional = [name for name in ("tokens", "events") if any(row.get(name) for row in rows)]
    columns = ["file_name", "caption_predicted", *optional]
    scores = uploaded_scores(system)
    headings = sorted({heading for own in scores.values() for heading in own})
    return csv_download(
        f"system-{system.pk}-captions.csv",
        [*columns, *headings],
        (
            [
                *(row.get(c, "") for c in columns),
                *(scores[row["file_name"]].get(h) for h in headings),
            ]
            for row in rows
        ),
        DCASE_ENCODING,
    )


def uploaded_scores(system: System) -> dict[str, dict[str, float]]:
    """The scores that came in the system's file, by the clips' names."""
    uploaded = UploadedScores.objects.filter(system=system).first()
    clips = system.captions.values_list("clip", "clip__name") if uploaded else ()
    return {name: uploaded.by_clip.get(str(pk), {}) for pk, name in clips if uploaded}
