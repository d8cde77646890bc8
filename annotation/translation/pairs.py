"""Which captions are translated into a language, and how each translation stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, TextChoices
from django.utils.translation import gettext_lazy as _

from annotation.models import Caption
from projects.models import Clip, Project


class State(TextChoices):
    MACHINE = "machine", _("Machine-translated")
    CORRECTED = "corrected", _("Checked by a person")
    OUTDATED = "outdated", _("Original has changed")
    MISSING = "missing", _("Not translated")


@dataclass(frozen=True)
class Pair:
    original: Caption
    translation: Caption | None

    @property
    def state(self) -> State:
        if self.translation is None:
            return State.MISSING
        if self.translation.provenance.original_digest != self.original.wording_digest:
            return State.OUTDATED
        return State.CORRECTED if self.translation.provenance.is_corrected else State.MACHINE

    @property
    def is_corrected(self) -> bool:
        return self.translation is not None and self.translation.provenance.is_corrected

    def is_by_another(self, service: str) -> bool:
        """Whether the translation is as another service gave it."""
        if self.translation is None or self.is_corrected:
            return False
        return self.translation.provenance.service != service

    def needs(self, service: str, *, replace: bool) -> bool:
        """Whether a job with this service translates it. What a person corrected always stays.

        With `replace`, that includes what other services have translated.
        """
        if self.is_corrected:
            return False
        return self.state != State.MACHINE or (replace and self.is_by_another(service))


def translations_into(project: Project, target: str) -> QuerySet[Caption]:
    return project.captions.filter(language=target, provenance__isnull=False)


def originals(project: Project, target: str) -> QuerySet[Caption]:
    """The unreviewed and accepted captions that are neither translations nor in `target`.

    Only active clips' are included, so text about a private clip reaches no service.
    """
    translations = translations_into(project, target).select_related("provenance")
    return (
        project.captions.filter(
            state__in=Caption.COUNTED, clip__state=Clip.State.ACTIVE, translation_of=None
        )
        .exclude(language=target)
        .exclude(origin=Caption.Origin.TRANSLATED)
        .prefetch_related(Prefetch("translations", translations, to_attr="target_translations"))
        .order_by("id")
    )


def has_own_captions(target: str) -> Exists:
    """Whether a caption's clip has others that were written in `target`, or imported in it."""
    own = Caption.objects.filter(language=target, state__in=Caption.COUNTED, translation_of=None)
    return Exists(own.filter(clip=OuterRef("clip")))


def pair_of(original: Any) -> Pair:
    """Pairs a row of `originals` with its prefetched translation."""
    return Pair(original, next(iter(original.target_translations), None))


def pairs(captions: QuerySet[Caption]) -> Iterator[Pair]:
    return map(pair_of, captions.iterator(chunk_size=900))
