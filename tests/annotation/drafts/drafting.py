"""Clips with generated drafts."""

from annotation.models import Draft
from annotation.supervision.rules import change_rules
from captioning.drafts.actions import store_drafts
from tests.annotation.rating.working import offer_clips

DRAFTS = [
    "A dog barks twice in a yard.", "Rain falls on a tin roof.", "An engine idles, then revs.",
    "Children laugh near a fountain.", "Someone types on a keyboard.",
]  # fmt: skip


def draft_clips(admin, clips, texts=DRAFTS, **rules):
    """Gives the clips, or that many new ones, the `texts` in turn."""
    clips = offer_clips(admin.project, clips) if isinstance(clips, int) else clips
    drafts = [
        Draft(project=admin.project, clip=clip, text=texts[n % len(texts)])
        for n, clip in enumerate(clips)
    ]
    store_drafts(actor=admin, drafts=drafts, drafted_by="qwen")
    change_rules(actor=admin, **rules)
    return clips
