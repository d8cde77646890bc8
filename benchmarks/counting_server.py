"""The rating benchmarks' baseline: Earmark, but handing out clips by counting annotations."""

from functools import partialmethod
from importlib import import_module

from django.db.models import Count

from webapp.cli import main
from webapp.site import open_site


def find_by_counting(rater):
    project = rater.member.project
    clips = project.clips.exclude(assignments__member=rater.member)
    clips = clips.annotate(annotations=Count("captions"))
    return (
        clips.filter(annotations__lt=project.raters_per_clip).order_by("annotations", "id").first()
    )


if __name__ == "__main__":
    open_site()
    assigning = import_module("annotation.rating.assigning")
    assigning.find_open_clip = find_by_counting
    # Only the count decides.
    assigning.Assignment.take_slot = partialmethod(
        assigning.Assignment.take_slot, even_if_full=True
    )
    main()
