"""Scale: every caption gets a score on each of one to five criteria.

A caption's value is its score or, with several criteria, its scores by their keys.
"""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from earmark import charts
from earmark.errors import InputError
from earmark.files.rating_records import Rating
from earmark.statistics.results import ScaleResult, Wording
from evaluation.models import Item, Study
from evaluation.models.studies import Criterion
from evaluation.studies.criteria import SCALE_PRESETS, check_scales, scores_of, title_of
from evaluation.studies.kinds.base import Answer, Figure, Kind
from projects.languages import localized


class Scale(Kind):
    name = "scale"
    title = gettext_noop("Scale")
    summary = gettext_noop("Score every caption, on one to five criteria.")
    presets = SCALE_PRESETS
    has_scales = True
    references_shown = 3
    columns = (
        "clip", "system", "caption", "evaluator", "score", "item", "position", "seconds",
        "evaluator_marks", "generated", "criterion", "lowest_score", "highest_score", "stopping",
        "source",
    )  # fmt: skip
    difference_label = gettext_noop("Difference, in points")
    assumed_difference = 0.3
    assumed_seconds = 30

    def check_criteria(self, criteria: Sequence[Criterion]) -> None:
        check_scales(criteria)

    def check(self, study: Study, systems: int) -> None:
        self.check_criteria(study.criteria)
        if not study.each_score_once:
            return
        if len(study.criteria) > 1:
            raise InputError("Using each score once needs a study with a single criterion.")
        if (captions := systems + study.references_shown) != len(study.scale):
            raise InputError(
                "Using each score once needs %(scores)s captions per clip, but the systems and "
                "references make %(captions)s.",
                scores=len(study.scale),
                captions=captions,
            )

    def clean(
        self, study: Study, texts: Mapping[str, str], scores: Mapping[str, Any]
    ) -> dict[str, Any]:
        if scores.keys() != texts.keys():
            raise InputError("Give a score to every caption on the sheet.")
        cleaned = {key: _clean_value(study, value) for key, value in scores.items()}
        if study.each_score_once and len(set(cleaned.values())) < len(cleaned):
            raise InputError("Use each score once.")
        return cleaned

    def sheet_size(self, study: Study) -> int | None:
        return len(study.scale) if study.each_score_once else None

    def describe(self, study: Study, text: str, value: Any) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{title_of(each)}: {value[each['key']]}" for each in study.criteria)
        label = localized(study.scale[value - study.criteria[0]["lowest"]])
        return f"{value} ({label})" if label else str(value)

    def passes_decoy(self, study: Study, decoy: Any, others: Sequence[Any]) -> bool:
        """Whether it is in the lower half of a scale, and there below the best caption.

        One criterion is enough, since another clip's caption may well be fluent.
        """
        rivals = [_scores(study, value) for value in others]
        best = map(max, zip(*rivals, strict=True)) if rivals else map(max, _ranges(study))
        return any(
            score < fmean(scale) and score < top
            for score, top, scale in zip(_scores(study, decoy), best, _ranges(study), strict=True)
        )

    def agrees(self, study: Study, first: Mapping[Any, Any], again: Mapping[Any, Any]) -> bool:
        """Whether the scores moved by at most a third of their scale on average."""
        moves = [
            3 * abs(before - after) / (len(scale) - 1)
            for key, value in again.items()
            for before, after, scale in zip(
                _scores(study, first[key]), _scores(study, value), _ranges(study), strict=True
            )
        ]
        return round(fmean(moves), 9) <= 1

    def scales(self, study: Study) -> dict[str, range]:
        return dict(zip(_record_keys(study), _ranges(study), strict=True))

    def records(self, study: Study, answer: Answer) -> Iterator[Rating]:
        for item, value, _position in answer.by_item:
            for key, score in zip(_record_keys(study), _scores(study, value), strict=True):
                where = answer.clip, item.system, str(item.pk), answer.evaluator
                yield Rating(*where, score, key, answer.source)

    def unanswered(self, study: Study, clip: str, items: Sequence[Item]) -> Iterator[Rating]:
        for item in items:
            for key in _record_keys(study):
                yield Rating(clip, item.system, str(item.pk), "", None, key)

    def rows(self, study: Study, answer: Answer) -> Iterator[dict[str, Any]]:
        scales = self.scales(study).items()
        for rated in answer.by_item:
            for (key, scale), score in zip(scales, _scores(study, rated.value), strict=True):
                ends = {"lowest_score": scale[0], "highest_score": scale[-1]}
                yield rated.columns | ends | {"criterion": key, "score": score}

    def design(self, study: Study) -> str:
        asked = _(
            "Asked “%(question)s”, evaluators scored every caption from %(lowest)s (%(worst)s) to "
            "%(highest)s (%(best)s)."
        )
        one_of_several = _(
            "%(name)s (“%(question)s”) was scored from %(lowest)s (%(worst)s) to %(highest)s "
            "(%(best)s)."
        )
        sentences = [
            (asked if len(study.criteria) == 1 else one_of_several)
            % {
                "name": title_of(each),
                "question": localized(each["question"]),
                "lowest": scores_of(each)[0],
                "highest": scores_of(each)[-1],
                "worst": localized(each["labels"][0]),
                "best": localized(each["labels"][-1]),
            }
            for each in study.criteria
        ]
        if study.each_score_once:
            sentences.append(_("Each score was used once per clip."))
        return " ".join(sentences)

    def figures(self, study: Study, result: ScaleResult, wording: Wording) -> list[Figure]:
        figures = []
        for each, scale in zip(result.criteria, _ranges(study), strict=True):
            systems = {wording.label(name): each.systems[name] for name in each.order}
            means = [charts.Interval(name, s.mean, s.ci95) for name, s in systems.items()]
            label = wording.about(each.criterion, _("Mean score"))
            figures.append(
                Figure(
                    charts.intervals(means, label, width=4.8, limits=(scale[0], scale[-1])),
                    _(
                        "Each system's mean score with its 95% interval. The table has the same "
                        "figures."
                    ),
                )
            )
        if len(figures) == 1:
            counts = {name: [s.distribution[n] for n in each.scale] for name, s in systems.items()}
            figures.append(
                Figure(
                    charts.stacked_shares(counts, each.scale, _("Share of ratings (%)")),
                    _("The share of each score, by system. The table has the same figures."),
                )
            )
        return figures

    def caption_scores(self, study: Study, answer: Answer) -> Iterator[tuple[Item, float]]:
        return ((rated.item, _scores(study, rated.value)[0]) for rated in answer.captions)


def _ranges(study: Study) -> list[range]:
    return [scores_of(each) for each in study.criteria]


def _record_keys(study: Study) -> list[str]:
    """A single criterion needs no name in results and exports."""
    return [each["key"] for each in study.criteria] if len(study.criteria) > 1 else [""]


def _scores(study: Study, value: Any) -> list[Any]:
    """A caption's scores, in the order of the criteria."""
    return [value[each["key"]] for each in study.criteria] if isinstance(value, dict) else [value]


def _clean_value(study: Study, value: Any) -> Any:
    keys = [each["key"] for each in study.criteria]
    if (value.keys() != set(keys)) if isinstance(value, dict) else len(keys) > 1:
        raise InputError("Give each caption a score for: %(keys)s.", keys=", ".join(keys))
    scores = list(map(_clean_score, _scores(study, value), _ranges(study)))
    return dict(zip(keys, scores, strict=True)) if len(keys) > 1 else scores[0]


def _clean_score(score: Any, scale: range) -> int:
    """Like the API's other whole numbers, a score may come as 3, 3.0 or "3"."""
    digits = str(score).removesuffix(".0")
    if digits not in map(str, scale):
        raise InputError("Scores go from %(lowest)s to %(top)s.", lowest=scale[0], top=scale[-1])
    return int(digits)
