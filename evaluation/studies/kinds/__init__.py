"""The kinds of study. To add one, write a module with a `StudyKind`, and list it here."""

from evaluation.models import Study
from evaluation.studies.kinds.base import StudyKind
from evaluation.studies.kinds.errors import Errors
from evaluation.studies.kinds.pairs import Pairs
from evaluation.studies.kinds.scale import Scale

KINDS: dict[str, StudyKind] = {kind.name: kind for kind in (Scale(), Pairs(), Errors())}


def kind_of(study: Study) -> StudyKind:
    return KINDS[study.kind]


def kind_named(name: str | None) -> StudyKind:
    """The kind that an address asks for, or else the first."""
    return KINDS.get(name or "", KINDS[Scale.name])
