"""Tells which references a machine wrote, so that no result calls them human."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import TypeVar

from earmark.events import Event
from earmark.files.label_rows import Label
from earmark.metrics.sentences import Sentence

_Key = TypeVar("_Key", bound=Hashable)


def is_marked_as_machines(text: str, origin: str, draft: str, drafted_by: str) -> bool:
    """Whether a caption was generated or translated, or is a draft that was left as it was."""
    is_unedited = bool(drafted_by) and letters_of(draft) == letters_of(text)
    return origin in ("generated", "translated") or is_unedited


def copied_references(references: Set[_Key], captions: Set[_Key]) -> Set[_Key]:
    """The references that equal a system's captions, if most of its captions have such a twin.

    Its file was then taken for references. Each key is a clip and a `content_of`.
    """
    copies = captions & references
    return copies if 2 * len(copies) > len(captions) else set()


def has_machine_references(
    references: Mapping[str, Sequence[Label]], systems: Iterable[Mapping[str, Sentence]]
) -> bool:
    """Applies both rules to the references of a file and the systems' captions, each by clip."""
    labels = [(clip, each) for clip, own in references.items() for each in own]
    if any(is_marked_as_machines(x.caption, x.origin, x.draft, x.drafted_by) for _, x in labels):
        return True
    known = {(clip, content_of(each.caption, each.events)) for clip, each in labels}
    for system in systems:
        captions = {
            (clip, content_of(each.text, each.events))
            for clip, each in system.items()
            if each.text and references.get(clip)
        }
        if copied_references(known, captions):
            return True
    return False


def content_of(text: str, events: Iterable[Event]) -> Hashable:
    """What a copy of a caption has too. With events that includes their times, as labels recur."""
    spans = frozenset((letters_of(each.caption), *span) for each in events for span in each.spans)
    return spans or letters_of(text)


def letters_of(text: str) -> str:
    """Only its letters and digits, without case."""
    return "".join(filter(str.isalnum, text.casefold()))
