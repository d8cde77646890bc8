"""The job that suggests merges: it finds tags with similar sentence embeddings."""

from collections.abc import Sequence

from django.db import transaction

from annotation.dataset.selection import select
from annotation.models import TagSuggestion
from earmark.progress import Progress
from earmark.text.embeddings import embed
from earmark.text.tags import read_tag
from projects.models import Job

CONSIDERED = 500  # Tags rarer than this many others hardly move a table.
THRESHOLD = 0.88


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
