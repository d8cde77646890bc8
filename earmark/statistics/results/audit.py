"""The result of an audit, in which people rated a random sample of one system's file."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from earmark.messages import Message, phrase
from earmark.statistics.results.figures import Wording
from earmark.tables import Cell, Estimate, Share, Table

FEWEST_CLIPS = 10  # A threshold that leaves fewer rated clips is not offered.


class Population(NamedTuple):
    """The file that the rated clips were drawn from."""

    system: str
    rows: int
    drawn: int  # With those that were passed over for want of audio.
    without_audio: int
    # By the heading of each score column: thresholds from the lowest up, each with the number of
    # rows that it keeps, and the score of each sampled clip.
    thresholds: Mapping[str, Sequence[tuple[float, int]]]
    scores: Mapping[str, Mapping[str, float]]


@dataclass
class Quality:
    """The whole file's mean score on one criterion, whose scale is `lowest` to `highest`."""

    criterion: str
    lowest: float
    highest: float
    mean: float
    ci95: list[float]

    @property
    def is_share(self) -> bool:
        """Whether the question has two answers, so that a mean is the share of the better one."""
        return self.highest - self.lowest == 1

    def shown(self, score: float) -> str:
        return f"{score - self.lowest:.1%}" if self.is_share else f"{score:.2f}"

    def figures(self, mean: float, interval: Sequence[float]) -> dict[str, str]:
        low, high = map(self.shown, interval)
        return {"mean": self.shown(mean), "low": low, "high": high, "top": f"{self.highest:g}"}


@dataclass
class Kept:
    """The rows whose score is at least `threshold`."""

    threshold: float
    rows: int
    clips: int  # Those of them that were rated.
    mean: float
    band: list[float]  # It holds for all thresholds at once, with 95% confidence.


@dataclass(kw_only=True)
class AuditResult:
    system: str
    rows: int
    drawn: int
    without_audio: int
    is_general: bool  # Otherwise its intervals are for the study's own evaluators.
    evaluators: int
    qualities: list[Quality]
    curves: dict[str, list[Kept]]  # By the heading of each score column, for the first criterion.

    def sentences(self, wording: Wording) -> list[str]:
        """One on each criterion."""
        subject = (
            phrase("the captions in %(system)s that have audio")
            if self.without_audio
            else phrase("the %(rows)s captions in %(system)s")
        )
        captions = wording(subject, system=wording.name(self.system), rows=f"{self.rows:,}")
        return [self._sentence(x, x.mean, x.ci95, captions, wording) for x in self.qualities]

    def describe(self, heading: str, kept: Kept, wording: Wording) -> str:
        """What one threshold keeps, and how good that is."""
        template = phrase("Keeping %(heading)s ≥ %(threshold)s leaves %(rows)s rows, or %(share)s.")
        size = wording(template, heading=heading, **self.size_of(kept))
        captions = wording(phrase("the kept captions"))
        quality = self._sentence(self.qualities[0], kept.mean, kept.band, captions, wording)
        return f"{size} {quality}"

    def size_of(self, kept: Kept) -> dict[str, str]:
        threshold, share = f"{kept.threshold:.15g}", f"{kept.rows / self.rows:.0%}"
        return {"threshold": threshold, "rows": f"{kept.rows:,}", "share": share}

    def tables(self, wording: Wording) -> Iterator[Table]:
        """About twenty of the thresholds on each score column."""
        for number, (heading, curve) in enumerate(self.curves.items(), start=1):
            header = wording.all(phrase("Rows"), phrase("Share"), phrase("Clips"), phrase("Mean"))
            rows: list[list[Cell]] = [
                [
                    f"≥ {kept.threshold:.15g}",
                    *(kept.rows, Share(kept.rows / self.rows), kept.clips),
                    Estimate(kept.mean, kept.band),
                ]
                for kept in curve[:: math.ceil(len(curve) / 20)]
            ]
            title = wording(phrase("What each threshold keeps"))
            note = wording(phrase("The 95% intervals hold for all thresholds at once."))
            yield Table(f"study-thresholds-{number}", title, [heading, *header], rows, note)

    def cautions(self) -> Iterator[Message]:
        if self.without_audio:
            first, share = self.qualities[0], self.without_audio / self.drawn
            low, high = (
                first.shown((1 - share) * own + share * end)
                for own, end in zip(first.ci95, (first.lowest, first.highest), strict=True)
            )
            yield Message(
                "Of the %(drawn)s rows that were drawn, %(count)s had no audio, and nothing is "
                "known of such rows. If they differ from the rest, the figure for all %(rows)s "
                "rows may be anywhere from about %(low)s to %(high)s.",
                drawn=f"{self.drawn:,}",
                count=f"{self.without_audio:,}",
                rows=f"{self.rows:,}",
                low=low,
                high=high,
            )
        if not self.is_general:
            yield Message(
                "Other listeners may be stricter or more lenient. Once five or more share the "
                "work evenly, the verdict allows for that."
            )

    def methods(self) -> Iterator[Message]:
        yield Message(
            "The file's quality is estimated by the sample's mean, with a Clopper–Pearson interval "
            "extended to bounded scores and widened by the design effect."
        )
        if not self.is_general:
            yield Message("As few listeners took part, the interval reported is for them alone.")
        if self.curves:
            yield Message(
                "Thresholds on %(headings)s were fixed before rating, at each percentile of the "
                "file. The band for the quality of the kept rows is simultaneous (sup-t) at 95%% "
                "over all thresholds that kept %(fewest)s rated clips or more, so it holds for one "
                "that was chosen afterwards.",
                headings=", ".join(self.curves),
                fewest=FEWEST_CLIPS,
            )

    def _sentence(
        self, quality: Quality, mean: float, ends: Sequence[float], captions: str, wording: Wording
    ) -> str:
        template = (
            phrase(
                "%(listeners)s would pass %(mean)s of %(captions)s (95%% interval %(low)s to "
                "%(high)s)."
            )
            if quality.is_share
            else phrase(
                "%(listeners)s would score %(captions)s %(mean)s out of %(top)s on average (95%% "
                "interval %(low)s to %(high)s)."
            )
        )
        own = phrase("This listener") if self.evaluators == 1 else phrase("These listeners")
        listeners = wording(phrase("Listeners") if self.is_general else own)
        figures = quality.figures(mean, ends)
        sentence = wording(template, listeners=listeners, captions=captions, **figures)
        return wording.about(quality.criterion, sentence)
