"""Adds findings about which clips and references a leaderboard was scored on."""

from collections import Counter
from collections.abc import Iterator

from django.utils.translation import gettext as _

from earmark.scoring.findings import Finding, Findings
from earmark.scoring.results import ScoringResult
from evaluation.models import Leaderboard


class LeaderboardFindings(Findings):
    def __init__(self, leaderboard: Leaderboard, result: ScoringResult) -> None:
        super().__init__(result, _)
        self._leaderboard = leaderboard

    def call_outs(self) -> list[Finding]:
        found = [*data_findings(self._leaderboard, self._result), *super().call_outs()]
        return sorted(found, key=lambda finding: finding.tone != "warning")


def data_findings(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[Finding]:
    snapshot, split = leaderboard.snapshot, leaderboard.split
    generated = snapshot.generated_captions.get(split)
    if generated and not snapshot.project.is_generated:  # A demo says so on every page.
        text = _(
            "Captions in this split that a machine wrote, and that count as references: %(count)s. "
            "A system that wrote any of them is scored against itself."
        )
        yield Finding("warning", text % {"count": f"{generated:,}"})
    yield from draft_findings(leaderboard)
    yield from system_findings(leaderboard, result)
    total = snapshot.splits[split]
    audible = snapshot.clips.filter(split=split, has_media=True).count()
    if leaderboard.clips == Leaderboard.Clips.WITH_AUDIO:
        text = _(
            "Of the split's %(total)s clips, the %(audible)s that have a recording are scored."
        )
    elif 0 < audible < total:
        text = _(
            "All %(total)s clips of the split are scored, though only %(audible)s have a recording "
            "here. To compare models on those alone, score again and choose them."
        )
    else:
        return
    yield Finding("note", text % {"total": f"{total:,}", "audible": f"{audible:,}"})


def system_findings(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[Finding]:
    """Says which systems may have heard the clips before, and which clips some were not given."""
    uploaded = leaderboard.snapshot.project.runs.filter(is_uploaded=True)
    keys = {run.captioner_key for run in uploaded}
    text = _(
        "%(system)s was trained elsewhere. If it has heard these clips before, its scores flatter "
        "it."
    )
    for system in leaderboard.systems.select_related("run"):
        if system.made_by in keys:
            yield Finding("warning", text % {"system": system})
    if result.withheld:
        text = _(
            "Clips that count for no system, because they are private or were when a system was "
            "made: %(count)s."
        )
        yield Finding("note", text % {"count": f"{result.withheld:,}"})


def draft_findings(leaderboard: Leaderboard) -> Iterator[Finding]:
    """Says which references began as drafts, and what was done about their captioners."""
    if not leaderboard.snapshot.drafted_captions.get(leaderboard.split):
        return
    clips = leaderboard.snapshot.stream_clips(leaderboard.split)
    counts = Counter(c.drafted_by for clip in clips for c in clip.captions_in(leaderboard.language))
    if not (names := sorted(filter(None, counts))):
        return
    figures = {"count": f"{counts.total() - counts['']:,}", "names": ", ".join(names)}
    if leaderboard.references == Leaderboard.References.UNDRAFTED:
        text = _("References that began as drafts by %(names)s were left out: %(count)s.")
        yield Finding("note", text % figures)
        return
    text = _(
        "References that began as drafts by %(names)s, which people accepted or edited: %(count)s."
    )
    yield Finding("note", text % figures)
    if leaderboard.references == Leaderboard.References.INSISTED:
        text = _(
            "%(system)s was scored against references that it drafted (%(count)s), which favours "
            "it."
        )
    else:
        text = _("%(system)s was not scored here, because it drafted references (%(count)s).")
    for system in leaderboard.drafters:
        yield Finding(
            "warning", text % {"system": system, "count": f"{system.drafted_references:,}"}
        )
