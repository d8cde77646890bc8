"""Finds the references that began as a system's own drafts."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from earmark.text.tokens import tokenize


def count_drafted(
    drafts: Iterable[tuple[str, str, str]], names: Collection[str], captions: Mapping[str, str]
) -> int:
    """How many references the system with these `names` and `captions` drafted.

    `drafts` has the clip, the draft and its captioner for each reference that began as one. The
    system is that captioner if it has its name or, as a file may be renamed, if most of the
    captioner's drafts are the system's own captions.
    """
    totals: Counter[str] = Counter()
    same: Counter[str] = Counter()
    for clip, draft, drafted_by in drafts:
        totals[drafted_by] += 1
        same[drafted_by] += (
            tokenize(draft, "char") == tokenize(captions.get(clip, ""), "char") != []
        )
    known = {name.casefold() for name in names}
    return sum(
        total
        for name, total in totals.items()
        if name.casefold() in known or 2 * same[name] > total
    )
