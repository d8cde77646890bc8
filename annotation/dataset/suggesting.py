"""The job that looks for tags that mean the same."""

from django.db import transaction

from annotation.dataset.selection import select
from annotation.dataset.similar_tags import find_similar
from annotation.models import TagSuggestion
from ml.progress import Progress
from projects.models import Job


def suggest(job: Job, progress: Progress) -> dict[str, int]:
    project, language = job.project, job.arguments["language"]
    progress("Counting tags", 0, 0)
    earlier = project.tag_suggestions.filter(language=language)
    dismissed = set(earlier.filter(is_dismissed=True).values_list("question", "tag", "into"))
    suggestions = []
    for question, counts in select(project, language=language).compute().tags.items():
        rank = {row.tag: place for place, row in enumerate(counts)}
        similar = find_similar(list(rank), question, progress)
        suggestions += [
            TagSuggestion(project=project, language=language, question=question, **pair._asdict())
            for pair in sorted(similar, key=lambda pair: rank[pair.into])
            if (question, pair.tag, pair.into) not in dismissed
        ]
    with transaction.atomic():
        earlier.filter(is_dismissed=False).delete()
        TagSuggestion.objects.bulk_create(suggestions)
    return {"suggestions": len(suggestions)}
