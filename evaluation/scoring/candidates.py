"""Reads a system's captions from a file, and finds the clip that each one is for."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from annotation.formats import Label, LabelFile, NameIndex
from ml.errors import InputError


@dataclass
class Candidates:
    captions: dict[str, Label | None] = field(default_factory=dict)  # None if it was empty.
    warnings: list[InputError] = field(default_factory=list)


def match_candidates(file: LabelFile, clips: Iterable[str]) -> Candidates:
    found = Candidates(warnings=[error for _, error in file.problems])
    matches = NameIndex(clips).match(file.clips)
    for name, labels in file.by_clip().items():
        where = {"name": file.name, "row": file.clips[name].row, "clip": name}
        if rival := next((each for each in labels if each.caption != labels[0].caption), None):
            raise InputError(
                "%(name)s, row %(row)s gives %(clip)s a second caption. A system has one per clip.",
                **{**where, "row": rival.row},
            )
        match matches[name]:
            case [clip]:
                found.captions[clip] = labels[0] if labels else None
            case []:
                found.warnings.append(
                    InputError("%(name)s, row %(row)s: there is no clip %(clip)s.", **where)
                )
            case fits:
                found.warnings.append(
                    InputError(
                        "%(name)s, row %(row)s was left out: %(clip)s could be any of %(fits)s.",
                        fits=", ".join(fits[:5]),
                        **where,
                    )
                )
    if not file.clips:
        raise InputError("%(name)s has no captions.", name=file.name)
    if not found.captions:
        raise InputError(
            "No name in %(name)s, such as %(clip)s, matches exactly one clip with references.",
            name=file.name,
            clip=next(iter(file.clips)),
        )
    return found
