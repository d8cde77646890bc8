"""Finds translations for a person to read."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.models import Caption, Translation
from annotation.translation.pairs import has_own_captions, originals
from projects.models import Project


def translated_languages(project: Project) -> list[dict[str, object]]:
    """For each language with translations, how many there are and which services made them."""
    captions = project.captions.filter(provenance__isnull=False)
    corrected = Count("id", filter=Q(provenance__is_corrected=True))
    rows = captions.values("language").annotate(captions=Count("id"), corrected=corrected)
    services = captions.exclude(provenance__service="").values_list(
        "provenance__service", flat=True
    )
    return [
        {**row, "services": sorted(services.filter(language=row["language"]).distinct())}
        for row in rows.order_by("language")
    ]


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
        captions = captions.filter(
            Q(text__icontains=search)
            | Q(clip__name__icontains=search)
            | Exists(translation.filter(text__icontains=search))
        )
    if state == "missing":
        captions = captions.filter(~Exists(translation))
    elif state:
        ids = Translation.objects.filter(caption__language=target).outdated(project)
        outdated = Exists(translation.filter(pk__in=ids))
        current = translation.filter(provenance__is_corrected=state == "corrected")
        captions = captions.filter(outdated if state == "outdated" else ~outdated & Exists(current))
    return captions.select_related("clip")
