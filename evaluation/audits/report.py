"""An audit's part of its study's results and methods, in the reader's language."""

from collections.abc import Iterator
from typing import Any

from django.core.cache import cache
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from earmark import charts
from earmark.statistics.results.audit import AuditResult, Kept
from earmark.statistics.results.base import Result
from earmark.statistics.results.figures import Wording
from earmark.statistics.results.scale import ScaleResult
from evaluation.models import Audit, Study
from projects.versions import digest_of


def audit_section(study: Study, result: Result, wording: Wording) -> dict[str, Any] | None:
    """The context of audits/_thresholds.html, if the study is an audit with a curve to show."""
    found = _found_in(result)
    if not (found and found.curves and (audit := Audit.of(study))):
        return None
    curves = [
        {
            "heading": heading,
            "svg": _chart(found, heading, _chosen(audit, found, heading), wording),
            "options": [_option(found, kept) for kept in curve],
            "threshold": audit.threshold if heading == audit.heading else None,
        }
        for heading, curve in found.curves.items()
    ]
    return {"audit": audit, "curves": curves, "choice": describe_choice(audit, result, wording)}


def describe_choice(audit: Audit, result: Result, wording: Wording) -> str:
    """What the chosen threshold keeps, and how good that is. Empty if none was chosen."""
    if audit.threshold is None:
        return ""
    if (found := _found_in(result)) and (kept := _chosen(audit, found, audit.heading)):
        return found.describe(audit.heading, kept, wording)
    template = _("Rows with %(heading)s ≥ %(threshold)s were kept. Their quality is not estimated.")
    return template % {"heading": audit.heading, "threshold": f"{audit.threshold:.15g}"}


def sample_methods(audit: Audit) -> Iterator[str]:
    """How the rows were drawn."""
    figures = {"clips": audit.study.clips.count(), "rows": audit.rows, "count": audit.without_audio}
    details = {key: f"{value:,}" for key, value in figures.items()}
    details |= {"name": audit.reading["name"], "seed": str(audit.seed)}
    yield (
        _(
            "We drew %(clips)s of the %(rows)s captioned rows of %(name)s uniformly at random, "
            "without replacement (seed %(seed)s)."
        )
        % details
    )
    if audit.without_audio:
        yield (
            _(
                "Another %(count)s drawn rows had no usable audio and were passed over, so the "
                "results describe the rows that have audio."
            )
            % details
        )


def _found_in(result: Result) -> AuditResult | None:
    return result.audit if isinstance(result, ScaleResult) else None


def _chosen(audit: Audit, found: AuditResult, heading: str) -> Kept | None:
    curve = found.curves.get(heading, []) if heading == audit.heading else []
    return next((kept for kept in curve if kept.threshold == audit.threshold), None)


def _option(found: AuditResult, kept: Kept) -> tuple[float, str]:
    details = found.qualities[0].figures(kept.mean, kept.band) | found.size_of(kept)
    label = _("≥ %(threshold)s: keeps %(share)s, quality %(mean)s (%(low)s to %(high)s)")
    return kept.threshold, label % details


def _chart(found: AuditResult, heading: str, chosen: Kept | None, wording: Wording) -> str:
    quality = found.qualities[0]

    def point(kept: Kept) -> charts.Threshold:
        heights = [kept.mean, *kept.band]
        if quality.is_share:
            heights = [100 * (each - quality.lowest) for each in heights]
        return charts.Threshold(f"{kept.threshold:.15g}", 100 * kept.rows / found.rows, *heights)

    ylabel = _("Kept captions that pass (%)") if quality.is_share else _("Mean score")
    labels = _("Share of rows kept (%)"), wording.about(quality.criterion, ylabel), f"{heading} ≥"
    points = [point(kept) for kept in found.curves[heading]]
    drawn_from = points, *labels, point(chosen) if chosen else None
    key = f"audit-chart:{digest_of([drawn_from, get_language()])}"
    return str(cache.get_or_set(key, lambda: charts.thresholds(*drawn_from), 3600))
