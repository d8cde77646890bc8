"""Matches the rows of a system's caption file to clips."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from earmark.errors import InputError
from earmark.events import OPEN_END, Event, Span, checked_span, joined_caption
from earmark.files.choosing import AmbiguousFileError, Doubt, listed
from earmark.files.clip_names import NameIndex, Part, PartIndex
from earmark.files.grids import fold, in_row
from earmark.files.headings import CANDIDATE_ROLES, CAPTION, PREDICTED
from earmark.files.label_rows import Label, LabelFile
from earmark.messages import Message, phrase
from earmark.text.tokens import tokenize

Durations = Mapping[str, float | None]  # By clip.


@dataclass
class Candidates:
    captions: dict[str, Label | None] = field(default_factory=dict)  # None if it was empty.
    warnings: list[Message] = field(default_factory=list)
    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # As in `LabelFile.scores`.


class SeveralSystemsError(AmbiguousFileError):
    """Asks which of a file's systems to read."""


def match_candidates(
    file: LabelFile,
    clips: Iterable[str],
    parts: Mapping[str, Part | None] | None = None,
    ids: Mapping[str, Mapping[str, str]] | None = None,
) -> Candidates:
    """Each clip's caption. `parts` has the clips' times, and `ids` is as in `LabelFile.ids`."""
    clips = list(clips)
    require_one_system(file)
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
    if file.clips and not any(matches.values()):
        raise unmatched(file)  # Before a warning is made for each row.
    for name, labels in file.by_clip().items():
        row, fits, cause = file.clips[name].row, matches[name], None
        others = (
            x for x in labels if (x.caption, x.events) != (labels[0].caption, labels[0].events)
        )
        if rival := next(others, None):
            text = phrase("Row %(row)s gives %(clip)s a second caption. Which system wrote each?")
            raise _question(file, Doubt(Message(text, row=rival.row, clip=name), "system"))
        if not fits:
            cause = Message("there is no clip %(clip)s.", clip=name)
        elif len(fits) > 1 or fits[0] in found.captions:
            cause = Message("%(clip)s could be any of %(fits)s.", clip=name, fits=listed(fits[:5]))
        else:
            found.captions[fits[0]] = labels[0] if labels else None
            found.scores[fits[0]] = file.scores.get(name, {})
            if len(labels) > 1:
                row, cause = labels[1].row, Message("it repeats an earlier row, and was left out.")
        found.warnings += [in_row(file.name, row, cause)] if cause else []
    if not file.clips:
        raise InputError("%(name)s has no captions.", name=file.name)
    if not found.captions:
        raise unmatched(file)
    return found


def unmatched(file: LabelFile) -> AmbiguousFileError:
    text = phrase("No name in it, such as %(clip)s, matches a clip. Choose the names' column.")
    return _question(file, Doubt(Message(text, clip=next(iter(file.clips), "–")), "file_name"))


def close_open_ends(file: LabelFile, found: Candidates, durations: Durations) -> None:
    """Ends a reply's last span with its clip, if the reply gave only starts."""
    _change_spans(file, found, lambda clip, text, span: _closed(text, span, durations[clip]))


def keep_spans_within(file: LabelFile, found: Candidates, durations: Durations) -> None:
    """Closes open ends, and leaves out the spans that lie outside their clips."""
    close_open_ends(file, found, durations)
    _change_spans(file, found, lambda clip, text, span: checked_span(text, *span, durations[clip]))


def _closed(text: str, span: Span, duration: float | None) -> Span:
    if span.offset != OPEN_END:
        return span
    if not duration or span.onset >= duration:
        raise InputError("“%(text)s” needs both a start and an end.", text=text[:80])
    return Span(span.onset, duration)


def _change_spans(
    file: LabelFile, found: Candidates, change: Callable[[str, str, Span], Span]
) -> None:
    """`change` gets the clip, the sentence and the span. One that it refuses becomes a warning."""
    for clip, label in found.captions.items():
        if label is None or not label.events:
            continue
        events = []
        for text, spans in label.events:
            kept = []
            for span in spans:
                try:
                    kept.append(change(clip, text, span))
                except InputError as error:
                    found.warnings.append(in_row(file.name, label.row, error))
            events += [Event(text, tuple(kept))] * bool(kept)
        if tuple(events) != label.events:
            caption = joined_caption(events) if label.is_joined else label.caption
            found.captions[clip] = replace(label, caption=caption, events=tuple(events))


def require_one_system(file: LabelFile) -> None:
    if len(file.systems) > 1:
        raise SeveralSystemsError(file.name, [_which_system(file)], file.previews, CANDIDATE_ROLES)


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
        template = phrase("%(heading)s mostly repeats the references. Did you mean %(found)s?")
        text = Message(template, heading=listed(headings), found=listed(file.rivals))
        raise _question(file, Doubt(text, PREDICTED, [*headings, *file.rivals]))


def is_mostly_copied(copies: int, captions: int) -> bool:
    return copies > max(1, captions / 2)


def _which_system(file: LabelFile) -> Doubt:
    names = list(file.systems)
    text = Message("It holds several systems: %(found)s. Choose one.", found=listed(names))
    if headings := file.columns.headings("system"):
        return Doubt(text, where={headings[0]: names})
    return Doubt(text, PREDICTED, names)


def _question(file: LabelFile, doubt: Doubt) -> AmbiguousFileError:
    return AmbiguousFileError(file.name, [doubt], file.previews, CANDIDATE_ROLES)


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
