"""Generated captions of raters who copy a share of each draft, and of raters who ignore it."""

from annotation.drafts import Observation, measure_edits
from annotation.models import Draft
from earmark.text.tokens import spaced_words, words

_SOURCES = "dog cat man woman child engine door bell bird crowd train kettle".split()  # noqa: SIM905
_VERBS = "barks hums speaks rattles rings whistles creaks roars clicks splashes".split()  # noqa: SIM905
_MANNERS = "loudly softly nearby twice outside again steadily briefly".split()  # noqa: SIM905


def generated_clip(random, count=4):
    """Sentences about one clip. They share its two sources, as people's and a machine's would."""
    first, second = random.sample(_SOURCES, 2)

    def clause(source):
        return f"a {source} {random.choice(_VERBS)} {random.choice(_MANNERS)}"

    return [f"{clause(first)} while {clause(second)}" for _ in range(count)]


def copying(own, draft, share):
    """The first `share` of the draft, and then the rest of what the rater would have written."""
    own, draft = words(own), words(draft or "")
    if not draft:
        return " ".join(own)
    return " ".join(draft[: round(share * len(draft))] + own[round(share * len(own)) :])


def observations(clips, share, random, raters=3):
    """What the page reads after a campaign. A clip's first sentence is its draft."""
    for clip, (text, *sentences) in enumerate(clips):
        draft = Draft(offset=random.random())
        for slot, own in enumerate(sentences[:raters]):
            is_blind = draft.is_blind(slot, 1 / 3)
            caption = spaced_words(copying(own, None if is_blind else text, share))
            edits = measure_edits(text, caption)
            condition, seconds = "blind" if is_blind else "drafted", random.lognormvariate(3, 0.5)
            yield Observation(clip, condition, caption, seconds, *edits[1:])
