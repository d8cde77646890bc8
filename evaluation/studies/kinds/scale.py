"""Scale: every caption gets a score on each of one to five criteria.

A caption's value is its score or, with several criteria, its scores by their keys.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from earmark import charts
from earmark.errors import InputError
from earmark.files.rating_records import ScaleRating
from earmark.statistics.results.figures import Wording
from earmark.statistics.results.scale import ScaleResult
from evaluation.models import Item, Study
from evaluation.models.studies import Criterion, Texts
from evaluation.studies.kinds.base import (
    MAX_CRITERIA,
    MAX_SCORE,
    AnsweredSheet,
    Figure,
    Preset,
    StudyKind,
    both,
    criterion,
    intervals_figure,
    scores_of,
    title_of,
)
from projects.languages import localized


def _ends(lowest: Texts, highest: Texts, scores: int) -> list[Texts]:
    return [lowest, *({} for _ in range(scores - 2)), highest]


_USEFULNESS = criterion(
    both("Usefulness", "有用程度"),
    both(
        "How useful is each caption as a description of the sound?",
        "每条描述对于了解这段声音有多大用处？",
    ),
    [
        both("Least useful", "最没用"),
        both("Less useful", "不太有用"),
        both("More useful", "比较有用"),
        both("Most useful", "最有用"),
    ],
)
_CORRECTNESS = criterion(
    both("Correctness", "正确性"),
    both("Is everything that it says true of the sound?", "它所说的内容都与声音相符吗？"),
    _ends(both("All wrong", "全都不对"), both("All true", "全都正确"), 5),
)
_COMPLETENESS = criterion(
    both("Completeness", "完整性"),
    both("Does it mention every sound that matters?", "它提到了所有重要的声音吗？"),
    _ends(both("None", "都没提到"), both("All", "都提到了"), 5),
)
_FLUENCY = criterion(
    both("Fluency", "流畅度"),
    both("Is it well written, whether or not it is true?", "不论对错，它的语句通顺吗？"),
    _ends(both("Unreadable", "读不通"), both("Flawless", "很通顺"), 5),
)
_RELEVANCE = criterion(
    both("Relevance", "相关性"),
    both("How well does each caption match the sound?", "每条描述与这段声音有多相符？"),
    _ends(both("Not at all", "毫不相符"), both("Perfectly", "完全相符"), 11),
    lowest=0,
)

_ACCURATE = criterion(
    both("Accurate", "准确"),
    both("Does the caption describe the sound accurately?", "这条描述准确地描述了这段声音吗？"),
    [both("No", "否"), both("Yes", "是")],
    lowest=0,
)

SCALE_PRESETS = {
    "usefulness": Preset(gettext_noop("Usefulness, as in the paper"), [_USEFULNESS]),
    "quality": Preset(
        gettext_noop("Correctness, completeness and fluency"),
        [_CORRECTNESS, _COMPLETENESS, _FLUENCY],
    ),
    "relevance": Preset(gettext_noop("Relevance, from 0 to 10"), [_RELEVANCE]),
    "yes-no": Preset(gettext_noop("Accurate, yes or no"), [_ACCURATE]),
}


class Scale(StudyKind):
    name = "scale"
    title = gettext_noop("Scale")
    summary = gettext_noop("Score every caption, on one to five criteria.")
    invitation = gettext_noop(
        "You will hear up to %(count)s clips, and rate how well each is described."
    )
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
        if not 1 <= len(criteria) <= MAX_CRITERIA:
            raise InputError("A study has from 1 to %(most)s criteria.", most=MAX_CRITERIA)
        for each in criteria:
            labels, scores = each["labels"], scores_of(each)
            if len(scores) < 2 or scores[0] not in (0, 1) or scores[-1] > MAX_SCORE:
                raise InputError(
                    "A scale has two or more scores, from 0 or 1 up to at most %(most)s.",
                    most=MAX_SCORE,
                )
            if not all(map(localized, (each["question"], labels[0], labels[-1]))):
                raise InputError(
                    "The question and both ends of the scale need words in some language."
                )
        names = {localized(each["name"]) for each in criteria} - {""}
        keys = {each["key"] for each in criteria}
        if len(criteria) > 1 and min(len(names), len(keys)) < len(criteria):
            raise InputError("Each criterion needs a name of its own.")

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

    def records(self, study: Study, answer: AnsweredSheet) -> Iterator[ScaleRating]:
        for item, value, _position in answer.by_item:
            for key, score in zip(_record_keys(study), _scores(study, value), strict=True):
                where = answer.clip, item.system, str(item.pk), answer.evaluator
                yield ScaleRating(*where, score, key, answer.source)

    def unanswered(self, study: Study, clip: str, items: Sequence[Item]) -> Iterator[ScaleRating]:
        for item in items:
            for key in _record_keys(study):
                yield ScaleRating(clip, item.system, str(item.pk), "", None, key)

    def rows(self, study: Study, answer: AnsweredSheet) -> Iterator[dict[str, Any]]:
        scales = self.scales(study).items()
        for rated in answer.by_item:
            for (key, scale), score in zip(scales, _scores(study, rated.value), strict=True):
                ends = {"lowest_score": scale[0], "highest_score": scale[-1]}
                yield rated.columns | ends | {"criterion": key, "score": score}

    def design(self, study: Study) -> str:
        asked = _(
            "Asked “%(question)s”, listeners scored every caption from %(lowest)s (%(worst)s) to "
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
        figures, audited = [], result.audit.qualities if result.audit else []
        for each, scale in zip(result.criteria, _ranges(study), strict=True):
            # An audit's verdict may give the interval for these listeners, and so does its chart.
            own = [(x.mean, x.ci95) for x in audited if x.criterion == each.criterion]
            rows = [(wording.label(n), *(own[0] if own else each.means[n])) for n in each.order]
            label = wording.about(each.criterion, _("Mean score"))
            figures.append(intervals_figure(rows, label, (scale[0], scale[-1])))
        if len(figures) == 1:
            counts = {
                wording.label(name): [each.systems[name].distribution[n] for n in each.scale]
                for name in each.order
            }
            labels = study.criteria[0]["labels"]
            steps = list(map(localized, labels)) if len(labels) == 2 else each.scale  # No and yes.
            draw = partial(charts.stacked_shares, counts, steps, _("Share of ratings (%)"))
            description = _("The share of each score, by system. The table has the same figures.")
            figures.append(Figure(draw, description))
        return figures

    def caption_scores(self, study: Study, answer: AnsweredSheet) -> Iterator[tuple[Item, float]]:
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
