"""Correcting a translation by hand."""

from collections.abc import Mapping

from django.db import transaction
from django.utils.translation import gettext_noop

from annotation.models import Caption, Translation
from annotation.translation.pairs import Pair, originals, pair_of
from earmark.errors import InputError
from earmark.text.tokens import spaced_words
from projects.audit import audit
from projects.languages import validate_language
from projects.models import Member, Role

MAX_CHARACTERS = 10_000


@transaction.atomic
def correct_translation(
    *, actor: Member, original: Caption, language: str, text: str, answers: Mapping[str, str]
) -> Pair:
    """Replaces the machine's wording, which stays as a revision, or supplies one that it lacks.

    Answers that are left out keep the translation that they have.
    """
    actor.require(Role.ADMIN)
    validate_language(language)
    if not text.strip():
        raise InputError("A translation cannot be empty.")
    if unknown := answers.keys() - original.answers.keys():
        raise InputError("The original has no answer to %(key)s.", key=min(unknown))
    actor.project.lock()
    pair = pair_of(originals(actor.project, language).get(pk=original.pk))
    if caption := pair.translation:
        kept = {key: old for key, old in caption.answers.items() if key in original.answers}
        caption.revise(text=text, answers=kept | dict(answers), by=actor.stored)
    else:
        caption = translated_caption(original, language, text, answers)
        caption.save()
    caption.provenance, _ = Translation.objects.update_or_create(
        caption=caption,
        defaults={"original_digest": original.wording_digest, "is_corrected": True},
    )
    audit(actor, gettext_noop("Corrected a translation"), original.clip)
    return Pair(original, caption)


def translated_caption(
    original: Caption, language: str, text: str, answers: Mapping[str, str]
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
        draft=original.draft,
        drafted_by=original.drafted_by,
        given_rater=original.member.pseudonym if original.member else original.given_rater,
    )
