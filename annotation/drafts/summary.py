"""Puts the effects of drafts into sentences and a table, for the progress page."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotation.drafts.effects import FEWEST_CLIPS, LATEST, Contrast, Effects
from earmark.tables import Cell, Estimate, Table


@dataclass(frozen=True)
class _Formatted(Estimate):
    style: str = ".2f"

    def __str__(self) -> str:
        return format(self.value, self.style)

    @property
    def range(self) -> str:
        ends = (format(end, self.style) for end in self.interval or ())
        return f"[{', '.join(ends)}]" if self.interval else ""


def verdict(effects: Effects) -> str:
    if effects.similarity.difference is None:
        return _(
            "To tell what drafts do, %(fewest)s clips must be rated with a draft and %(fewest)s "
            "blind."
        ) % {"fewest": FEWEST_CLIPS}
    return " ".join(_findings(effects))


def effects_table(effects: Effects) -> Table:
    sample = _("Different words per %(count)s words") % {"count": f"{effects.vocabulary_sample:,}"}
    rows: list[list[Cell]] = [
        [_("Annotations"), effects.drafted, effects.blind, None],
        [_("Seconds per clip"), *_cells(effects.seconds, ".1f")],
        [_("The same as the draft"), *_cells(effects.unchanged_share, ".0%")],
        [_("Words that differ from the draft"), *_cells(effects.edited_share, ".0%")],
        [_("Similarity to the draft"), *_cells(effects.similarity, ".2f")],
        [
            sample if effects.vocabulary_sample else _("Vocabulary"),
            *_cells(effects.vocabulary, ".0f"),
        ],
    ]
    note = _(
        "Means with 95%% intervals, over the latest %(latest)s annotations at most. Blind "
        "captions are compared with the draft that their writers did not see."
    )
    header = [_("Figure"), _("With a draft"), _("Blind"), _("Difference")]
    return Table("drafts", _("What drafts did"), header, rows, note % {"latest": f"{LATEST:,}"})


def _findings(effects: Effects) -> Iterator[str]:
    yield {
        1: _(
            "Captions written from a draft lie nearer to it than blind ones do, so they are biased "
            "towards its captioner."
        ),
        0: _(
            "There is no sign that captions written from a draft lie nearer to it than blind ones."
        ),
        -1: _("Captions written from a draft lie farther from it than blind ones do."),
    }[effects.similarity.sign]
    assert effects.seconds.difference
    yield {
        1: _("A draft costs %(seconds).1f s per clip."),
        0: _("Drafts make no clear difference to the time per clip."),
        -1: _("A draft saves %(seconds).1f s per clip."),
    }[effects.seconds.sign] % {"seconds": abs(effects.seconds.difference.value)}
    if effects.vocabulary.sign < 0:
        yield _("The vocabulary is smaller with drafts.")


def _cells(contrast: Contrast, style: str) -> list[Cell]:
    styles = [style, style, f"+z{style}"]
    estimates = [contrast.drafted, contrast.blind, contrast.difference]
    return [
        estimate and _Formatted(estimate.value, estimate.interval, style=own)
        for estimate, own in zip(estimates, styles, strict=True)
    ]
