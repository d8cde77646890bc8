"""Changes a project's rating rules, guidelines, consent text and example clips."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from annotation.models import Example, RatingRules
from annotation.models.assignments import recount_project
from annotation.questions import clean_texts
from earmark.errors import InputError
from projects.models import Member, Role, audit

CHECKS = [
    "require_listening", "require_headphones", "min_words", "max_words", "warn_language",
    "warn_repeats", "warn_visual",
]  # fmt: skip
MAX_WORDS = 1000
MAX_PROSE = 20_000


@transaction.atomic
def change_rules(*, actor: Member, **changes: Any) -> RatingRules:
    """Sets any fields of `RatingRules`. They apply to work submitted from now on."""
    actor.require(Role.ADMIN)
    project = actor.project
    rules = RatingRules.objects.select_for_update().get(project=project)
    counted_imported = rules.count_imported
    for name, value in changes.items():
        setattr(rules, name, clean_texts(value) if isinstance(value, Mapping) else value)
    if not 1 <= rules.min_words <= rules.max_words <= MAX_WORDS:
        raise InputError(
            "The fewest words must be 1 or more, and no more than the most words, "
            "which can be up to %(limit)s.",
            limit=MAX_WORDS,
        )
    if not 0 <= rules.blind_share <= 1:
        raise InputError("The share of blind slots must be between 0 and 1.")
    practice = project.clips.for_practice()
    if changes.get("require_qualification") and not practice.exists():
        raise InputError("Choose some practice clips first, or no new rater could qualify.")
    rules.save()
    project.rules = rules
    if rules.count_imported != counted_imported:
        recount_project(project)
    audit(actor, gettext_noop("Changed the rules"))
    return rules


def describe_example(*, actor: Member, example: Example, text: Mapping[str, str]) -> None:
    actor.require(Role.ADMIN)
    example.text = clean_texts(text)
    example.save()
    audit(actor, gettext_noop("Changed an example"), example.clip)


def remove_example(*, actor: Member, example: Example) -> None:
    actor.require(Role.ADMIN)
    example.delete()
    audit(actor, gettext_noop("Removed an example"), example.clip)
