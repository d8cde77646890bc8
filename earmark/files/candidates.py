"""Matches the rows of a system's caption file to clips."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from earmark.errors import InputError
from earmark.files.choosing import Doubt, Question, listed
from earmark.files.clip_names import NameIndex, Part, PartIndex
from earmark.files.grids import fold
from earmark.files.headings import CANDIDATE_ROLES, CAPTION, PREDICTED
from earmark.files.label_rows import Label, LabelFile
from earmark.messages import Message
from earmark.text.tokens import tokenize


@dataclass
class Candidates:
    captions: dict[str, Label | None] = field(default_factory=dict)  # None if it was empty.
    warnings: list[Message] = field(default_factory=list)
    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # As in `LabelFile.scores`.


def match_candidates(
    file: LabelFile,
    clips: Iterable[str],
    parts: Mapping[str, Part | None] | None = None,
    ids: Mapping[str, Mapping[str, str]] | None = None,
) -> Candidates:
    """Each clip's caption. `parts` has the clips' times, and `ids` is as in `LabelFile.ids`."""
    clips = list(clips)
    if len(file.systems) > 1:
        raise _question(file, _which_system(file))
    if file.layout == "lines" and file.clips.keys() != set(clips):
        raise InputError(
            "%(name)s names no clips, so it can only be matched line by line to references that "
            "name none. Its lines: %(count)s. The references' clips: %(clips)s.",
            name=file.name,
            count=len(file.clips),
            clips=len(clips),
        )
    found = Candidates(warnings=[error for _, error in file.problems])
    matches = _matches(file, clips, PartIndex(parts or {}), ids or {})
    for name, labels in file.by_clip().items():
        where = {"name": file.name, "row": file.clips[name].row, "clip": name}
        if rival := next((each for each in labels if each.caption != labels[0].caption), None):
            text = Message(
                "Row %(row)s gives %(clip)s a second caption, and a system has one for each clip. "
                "Choose the column that names the system, or the rows to read.",
                row=rival.row,
                clip=name,
            )
            raise _question(file, Doubt(text, "system"))
        if len(labels) > 1:
            repeat = {**where, "row": labels[1].row}
            found.warnings.append(
                Message("%(name)s, row %(row)s repeats an earlier one, and was left out.", **repeat)
            )
        match matches[name]:
            case [clip] if clip not in found.captions:
                found.captions[clip] = labels[0] if labels else None
                found.scores[clip] = file.scores.get(name, {})
            case []:
                found.warnings.append(
                    Message("%(name)s, row %(row)s: there is no clip %(clip)s.", **where)
                )
            case fits:
                found.warnings.append(
                    Message(
                        "%(name)s, row %(row)s was left out: %(clip)s could be any of %(fits)s.",
                        fits=", ".join(fits[:5]),
                        **where,
                    )
                )
    if not file.clips:
        raise InputError("%(name)s has no captions.", name=file.name)
    if not found.captions:
        text = Message(
            "No name in it, such as %(clip)s, matches exactly one of the clips. If another column "
            "names the clips, choose it.",
            clip=next(iter(file.clips)),
        )
        raise _question(file, Doubt(text, "file_name"))
    return found


def check_not_references(
    file: LabelFile, found: Candidates, references: Mapping[str, Collection[str]]
) -> None:
    """Raises if the captions mostly copy the references and the file has another such column."""
    if not file.rivals:
        return
    copies = sum(
        tokenize(label.caption, "char") in [tokenize(text, "char") for text in references[clip]]
        for clip, label in found.captions.items()
        if label
    )
    if is_mostly_copied(copies, len(found.captions)):
        headings = file.columns.headings(CAPTION)
        text = Message(
            "The column %(heading)s mostly repeats the references. The system's captions may be "
            "in: %(found)s.",
            heading=listed(headings),
            found=listed(file.rivals),
        )
        raise _question(file, Doubt(text, PREDICTED, [*headings, *file.rivals]))


def is_mostly_copied(copies: int, captions: int) -> bool:
    return copies > max(1, captions / 2)


def _which_system(file: LabelFile) -> Doubt:
    names = list(file.systems)
    text = Message("It holds several systems: %(found)s. Choose one.", found=listed(names))
    if headings := file.columns.headings("system"):
        return Doubt(text, where={headings[0]: names})
    return Doubt(text, PREDICTED, names)


def _question(file: LabelFile, doubt: Doubt) -> Question:
    return Question(file.name, [doubt], file.previews, CANDIDATE_ROLES)


def _matches(
    file: LabelFile, clips: Iterable[str], parts: PartIndex, ids: Mapping[str, Mapping[str, str]]
) -> dict[str, list[str]]:
    """The clips that each name could mean: by a shared id, else by times, else by name."""
    by_id = next((ids[h] for h in map(fold, file.columns.headings("file_name")) if h in ids), {})
    if by_id.keys() >= file.clips.keys():
        return {name: [by_id[name]] for name in file.clips}
    starts = {clip: part.start for clip, part in parts.by_clip.items() if part.link}
    matches = NameIndex(clips, starts).match(file.clips)
    for name, facts in file.clips.items():
        if facts.part is None:
            matches[name] = matches[name] or list(parts.of(name))
        elif same := parts.find(facts.part):
            matches[name] = [same]
        elif facts.part.start or name != facts.part.recording:  # Not simply all of a clip.
            others = parts.of(facts.part.recording)
            matches[name] = [clip for clip in matches[name] if clip not in others]
    return matches
