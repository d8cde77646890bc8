"""The server's side of a scripted campaign, for `Site.call`. All of its data is generated."""

from annotation.models import Caption, RatingRules
from projects.accounts.tokens import issue_api_token
from projects.models import Role
from tests.factories import make_clip, make_member, make_project


def prepare(clips, raters, seconds=0.2, captions=()):
    """A Chinese project named `ward`. Returns its raters' tokens."""
    project = make_project("ward", "zh")
    RatingRules.objects.update(require_listening=False)
    for _ in range(clips):
        make_clip(project, seconds=seconds, captions=captions)
    return [issue_api_token(make_member(project, Role.RATER).user) for _ in range(raters)]


def raters_captions():
    return list(Caption.objects.filter(origin=Caption.Origin.RATER).values_list("text", flat=True))
