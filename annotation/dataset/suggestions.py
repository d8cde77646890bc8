"""Merges that a sentence model proposes, for an admin to accept, change or dismiss."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_noop

from annotation.dataset.merges import merge_tags
from annotation.models import TagMerge, TagSuggestion
from earmark.errors import InputError
from projects.audit import audit
from projects.models import Member, Project, Role


def open_suggestions(project: Project) -> QuerySet[TagSuggestion]:
    """The suggestions that are neither dismissed nor about a tag that has since been merged."""
    same_tag = {name: OuterRef(name) for name in ("language", "question", "tag")}
    merged = project.tag_merges.filter(**same_tag)
    return project.tag_suggestions.filter(~Exists(merged), is_dismissed=False)


@transaction.atomic
def accept_suggestions(
    *, actor: Member, language: str, question: str, head: str, tags: Collection[str], name: str
) -> list[TagMerge]:
    """Merges `head` and `tags` into `name`, and dismisses the other tags suggested for `head`."""
    actor.require(Role.ADMIN)
    group = open_suggestions(actor.project).filter(language=language, question=question, into=head)
    if not tags:
        raise InputError("Tick at least one tag.")
    group.exclude(tag__in=tags).update(is_dismissed=True)
    return merge_tags(
        actor=actor, language=language, question=question, tags=[head, *tags], into=name or head
    )


@transaction.atomic
def dismiss_suggestions(*, actor: Member, suggestions: QuerySet[TagSuggestion]) -> None:
    actor.require(Role.ADMIN)
    suggestions = suggestions.filter(project=actor.project)
    if tags := list(suggestions.values_list("tag", flat=True)):
        audit(actor, gettext_noop("Dismissed suggested merges"), ", ".join(tags))
    suggestions.update(is_dismissed=True)
