"""Finds tags with similar sentence embeddings, for an admin to merge, rename or dismiss."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_noop

from annotation.dataset.merges import merge_tags
from annotation.dataset.selection import select
from annotation.models import TagMerge, TagSuggestion
from earmark.errors import InputError
from earmark.progress import Progress
from earmark.text.embeddings import embed
from earmark.text.tags import read_tag
from projects.models import Job, Member, Project, Role, audit

CONSIDERED = 500  # Tags rarer than this many others hardly move a table.
THRESHOLD = 0.88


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


def suggest(job: Job, progress: Progress) -> dict[str, int]:
    project, language = job.project, job.arguments["language"]
    progress("Counting tags", 0, 0)
    earlier = project.tag_suggestions.filter(language=language)
    dismissed = set(earlier.filter(is_dismissed=True).values_list("question", "tag", "into"))
    suggestions = []
    for question, counts in select(project, language=language).compute().tags.items():
        rank = {row.tag: place for place, row in enumerate(counts)}
        similar = find_similar(list(rank), question, progress)
        for each in sorted(similar, key=lambda each: rank[each.into]):
            each.project, each.language, each.question = project, language, question
            if (question, each.tag, each.into) not in dismissed:
                suggestions.append(each)
    with transaction.atomic():
        earlier.filter(is_dismissed=False).delete()
        TagSuggestion.objects.bulk_create(suggestions)
    return {"suggestions": len(suggestions)}


def find_similar(tags: Sequence[str], question: str, progress: Progress) -> list[TagSuggestion]:
    """Pairs each tag with a commoner one of similar meaning. `tags` come commonest first.

    Nothing is paired with a tag that is paired already, so that a group cannot drift.
    """
    tags = tags[:CONSIDERED]
    if len(tags) < 2:
        return []
    # With their endings, all words in 声 look alike to a model; without, all single characters do.
    vectors = embed([*tags, *(read_tag(tag, question).key for tag in tags)], progress=progress)
    names, stems = vectors[: len(tags)], vectors[len(tags) :]
    similarity = (names @ names.T).clip(max=stems @ stems.T)

    heads, found = [0], []
    for index in range(1, len(tags)):
        nearest = heads[similarity[index, heads].argmax()]
        if (score := float(similarity[index, nearest])) >= THRESHOLD:
            found.append(
                TagSuggestion(tag=tags[index], into=tags[nearest], similarity=min(score, 1))
            )
        else:
            heads.append(index)
    return found
