"""Decides whether a rater gets a clip's draft, none, or another clip's."""

import random

from annotation.models import Assignment, Draft
from annotation.supervision.assessments import USUAL_SIMILARITY, content_words, similarity
from earmark.text.tokens import words
from projects.models import Member

Condition = Assignment.Condition

DECOY_SHARE = 1 / 20
DECOYS_FROM = 200  # The rater's latest drafts.
DECOYS_TRIED = 20


def set_condition(assignment: Assignment, member: Member) -> dict[str, str]:
    """Sets the assignment's draft fields without saving them, and returns those that it set.

    An assignment keeps its first condition, so that a rater who has seen a draft is never blind.
    One that is only held ahead gets none yet, since the drafts may change before its turn.
    """
    rules, is_open = member.project.rules, assignment.state == Assignment.State.OPEN
    if not (rules.show_drafts and is_open) or assignment.condition or assignment.slot is None:
        return {}
    try:
        draft = Draft.objects.get(clip=assignment.clip_id)
    except Draft.DoesNotExist:
        return {}
    condition, text, drafted_by = Condition.DRAFTED, draft.text, draft.drafted_by
    if draft.is_blind(assignment.slot, rules.blind_share):
        condition = Condition.BLIND
    elif rules.use_decoys and random.random() < DECOY_SHARE and (decoy := _decoy(member, draft)):
        condition, (text, drafted_by) = Condition.DECOY, decoy
    assignment.condition, assignment.draft, assignment.drafted_by = condition, text, drafted_by
    return {"condition": condition, "draft": text, "drafted_by": drafted_by}


def _decoy(member: Member, draft: Draft) -> tuple[str, str] | None:
    """The text and captioner of a draft that is about other sounds than `draft`.

    It is one that the rater has had before. Any other might be of a clip that they do blind.
    """
    shown = member.assignments.audible().filter(condition=Condition.DRAFTED).order_by("-id")
    earlier = list(shown.values_list("draft", "drafted_by")[:DECOYS_FROM])
    own = content_words(words(draft.text))
    for text, drafted_by in random.sample(earlier, min(DECOYS_TRIED, len(earlier))):
        is_unlike = (similarity(own, [content_words(words(text))]) or 0) < USUAL_SIMILARITY
        if is_unlike and text != draft.text:
            return text, drafted_by
    return None
