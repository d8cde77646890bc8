"""Captions beside their translations: finding them, their state, and correcting one by hand."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Prefetch, Q, QuerySet, TextChoices
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from annotation.events import Events, clean_events
from annotation.models import Caption, Translation
from annotation.models.captions import folded
from earmark.errors import InputError
from earmark.text.tokens import spaced_words
from projects.languages import validate_language
from projects.models import Clip, Member, Project, Role, audit

MAX_CHARACTERS = 10_000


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


def translated_languages(project: Project) -> list[dict[str, object]]:
    """For each language with translations, their counts and the services that made them."""
    captions = project.captions.filter(provenance__isnull=False)
    corrected = Count("id", filter=Q(provenance__is_corrected=True))
    rows = captions.values("language").annotate(captions=Count("id"), corrected=corrected)
    services = captions.exclude(provenance__service="").values_list(
        "provenance__service", flat=True
    )
    return [
        {
            **row,
            "services": sorted(services.filter(language=row["language"]).distinct()),
            "outdated": len(_outdated(project, row["language"])),
        }
        for row in rows.order_by("language")
    ]


def _outdated(project: Project, target: str) -> set[int]:
    """The ids of the translations that would be in the dataset, had their original not changed."""
    listed = Translation.objects.filter(
        caption__language=target, caption__translation_of__in=originals(project, target)
    )
    return listed.outdated(project)


def find_originals(
    project: Project, target: str, *, state: str = "", search: str = ""
) -> QuerySet[Caption]:
    """The captions that have a translation into `target`, or that a job would translate."""
    # Given the project too, SQLite would read all of its captions for every original.
    translation = Caption.objects.filter(
        translation_of=OuterRef("pk"), language=target, provenance__isnull=False
    )
    captions = originals(project, target).filter(Exists(translation) | ~has_own_captions(target))
    if search:
        says = Q(text__icontains=search)
        if project.is_timed:
            says |= Q(searchable__contains=folded(search))
        captions = captions.filter(
            says | Q(clip__name__icontains=search) | Exists(translation.filter(says))
        )
    if state == "missing":
        captions = captions.filter(~Exists(translation))
    elif state:
        outdated = Exists(translation.filter(pk__in=_outdated(project, target)))
        current = translation.filter(provenance__is_corrected=state == "corrected")
        captions = captions.filter(outdated if state == "outdated" else ~outdated & Exists(current))
    return captions.select_related("clip")


@transaction.atomic
def correct_translation(
    *,
    actor: Member,
    original: Caption,
    language: str,
    text: str,
    answers: Mapping[str, str],
    events: Events | None = None,
) -> Pair:
    """Replaces the machine's wording, which stays as a revision, or supplies one that it lacks.

    Answers and events that are left out keep the translation that they have.
    """
    actor.require(Role.ADMIN)
    validate_language(language)
    if original.text and not text.strip():
        raise InputError("A translation cannot be empty.")
    if unknown := answers.keys() - original.answers.keys():
        raise InputError("The original has no answer to %(key)s.", key=min(unknown))
    actor.project.lock()
    pair = pair_of(originals(actor.project, language).get(pk=original.pk))
    if events is None:
        events = pair.translation.events if pair.translation else []
    if [event["spans"] for event in events] != [event["spans"] for event in pair.original.events]:
        raise InputError("A translation needs each of the original's events, with the same spans.")
    events = clean_events(events, actor.project, duration=None)
    if caption := pair.translation:
        kept = {key: old for key, old in caption.answers.items() if key in original.answers}
        caption.revise(text=text, answers=kept | dict(answers), events=events, by=actor.stored)
    else:
        caption = translated_caption(original, language, text, answers, events)
        caption.save()
    caption.provenance, _ = Translation.objects.update_or_create(
        caption=caption,
        defaults={"original_digest": original.wording_digest, "is_corrected": True},
    )
    audit(actor, gettext_noop("Corrected a translation"), original.clip)
    return Pair(original, caption)


def translated_caption(
    original: Caption, language: str, text: str, answers: Mapping[str, str], events: Events
) -> Caption:
    """An unsaved translation. It names its rater for exports, but is not that member's work."""
    return Caption(
        project_id=original.project_id,
        clip_id=original.clip_id,
        translation_of=original,
        origin=Caption.Origin.TRANSLATED,
        language=language,
        text=text,
        words=spaced_words(text),
        answers=dict(answers),
        events=events,
        draft=original.draft,
        drafted_by=original.drafted_by,
        given_rater=original.member.pseudonym if original.member else original.given_rater,
    )
