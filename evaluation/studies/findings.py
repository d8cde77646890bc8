"""Turns a study's analysis into sentences: the verdict, the cautions and the methods."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from evaluation.models import Study
from evaluation.scoring.tables import system_name
from ml.statistics.planner import SIGNIFICANCE
from ml.statistics.ratings import HUMAN
from projects.languages import localized

Result = Mapping[str, Any]  # What `ml.statistics.analysis.analyse` returns.

FEW_EVALUATORS = 5


def system_label(name: str) -> str:
    people = _("Human references")
    return people if name == HUMAN else system_name(name, [people, _("the human references")])


def ranked(result: Result) -> dict[str, Any]:
    """The systems in the order of the comparisons, which PostgreSQL's JSON does not keep."""
    systems = result["systems"]
    return dict(sorted(systems.items(), key=lambda s: (s[0] != HUMAN, -s[1]["mean"], s[0])))


def verdict(result: Result) -> str:
    if not result["comparisons"]:
        name, system = next(iter(result["systems"].items()))
        return _("Listeners gave %(a)s a mean score of %(a_mean).2f.") % {
            "a": name,
            "a_mean": system["mean"],
        }
    best = next(name for name in ranked(result) if name != HUMAN)
    with_people = [
        pair for pair in result["comparisons"] if (pair["a"], pair["b"]) == (HUMAN, best)
    ]
    with_rivals = [pair for pair in result["comparisons"] if pair["a"] == best]
    unbeaten = [pair for pair in with_rivals if not pair["significant"]]
    return " ".join(_describe(result, pair) for pair in with_people + (unbeaten or with_rivals)[:1])


def _describe(result: Result, pair: Mapping[str, Any]) -> str:
    a, b = (pair["a"], pair["b"]) if pair["difference"] >= 0 else (pair["b"], pair["a"])
    names = {HUMAN: _("the human references")}
    details = {
        "a": names.get(a) or system_label(a),
        "b": names.get(b) or system_label(b),
        "a_mean": result["systems"][a]["mean"],
        "b_mean": result["systems"][b]["mean"],
    }
    if (p := pair["p_clustered"]) is None:
        return _(
            "Listeners gave %(a)s %(a_mean).2f and %(b)s %(b_mean).2f, but the difference cannot "
            "be tested. %(reason)s"
        ) % {**details, "reason": _(pair["undefined"]["p_clustered"])}
    details["p"] = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    if pair["significant"]:
        template = _(
            "Listeners scored %(a)s clearly above %(b)s: %(a_mean).2f against %(b_mean).2f (%(p)s)."
        )
    else:
        template = _(
            "This study cannot tell %(a)s from %(b)s: %(a_mean).2f against %(b_mean).2f may be "
            "chance (%(p)s)."
        )
    return template % details


def cautions(analysis: Mapping[str, Any]) -> Iterator[str]:
    """What a reader should know before quoting the verdict."""
    result, trusted, sheets = analysis["all"], analysis["trusted"], analysis["sheets"]
    if analysis["generated"]:
        yield _("These ratings are generated. No person gave them.")
    if trusted is not None:
        yield _without_marked(result, trusted)
    unproven = [pair for pair in result["comparisons"] if pair["significant"] is False]
    if any(pair["p_t_test"] is not None and pair["p_t_test"] < SIGNIFICANCE for pair in unproven):
        yield _(
            "The t-test finds a difference that the clustered test does not. Trust the clustered "
            "test: the t-test takes ratings of one clip, or by one person, as independent."
        )
    if unproven and result["evaluators"] < FEW_EVALUATORS:
        yield _(
            "With so few evaluators only a large difference can show. More evaluators will help "
            "more than more clips."
        )
    if result["missing"]:
        yield _(
            "%(missing)s of the %(planned)s planned ratings are missing. Every rating that was "
            "given is used, and a caption needs two to count towards agreement."
        ) % {"missing": result["missing"], "planned": result["missing"] + result["ratings"]}
    for key, text in {
        "skipped": _("Sheets that evaluators skipped: %(count)s."),
        "surplus": _("Sheets left out because they came too late: %(count)s."),
        "withheld_clips": _("Clips left out as private or excluded: %(count)s."),
    }.items():
        if sheets[key]:
            yield text % {"count": sheets[key]}


def _without_marked(result: Result, trusted: Result) -> str:
    if not trusted["systems"]:
        return _("Every evaluator is marked for rushing or for failing checks.")
    marked = {"count": result["evaluators"] - trusted["evaluators"]}
    if _winners(trusted) == _winners(result):
        return (
            _("Evaluators marked: %(count)s. Without them the conclusions are the same.") % marked
        )
    change = _("Evaluators marked: %(count)s. Without them the conclusions change.") % marked
    return f"{change} {verdict(trusted)}"


def _winners(result: Result) -> set[tuple[str, str]]:
    return {
        (pair["a"], pair["b"]) if pair["difference"] > 0 else (pair["b"], pair["a"])
        for pair in result["comparisons"]
        if pair["significant"]
    }


def methods(study: Study, analysis: Mapping[str, Any]) -> str:
    result = analysis["all"]
    design = _(
        "%(evaluators)s evaluators gave %(ratings)s ratings to the captions of %(clips)s clips, "
        "drawn at random from the split %(split)s of snapshot %(snapshot)s (digest %(digest)s), "
        "with up to %(per_clip)s evaluators and %(references)s references per clip. Asked "
        "“%(question)s”, they scored from 1 (%(lowest)s) to %(top)s (%(highest)s). Captions "
        "were unmarked and in balanced order, and no one judged a clip that they had captioned in "
        "this project."
    ) % {
        **result,
        "split": study.split,
        "snapshot": study.snapshot.number,
        "digest": study.snapshot.digest[:12],
        "per_clip": study.evaluators_per_clip,
        "references": study.references_shown,
        "question": localized(study.question),
        "lowest": localized(study.scale[0]),
        "top": study.top_score,
        "highest": localized(study.scale[-1]),
    }
    options = {
        _("Capitals and punctuation were hidden."): study.plain_text,
        _("Each score was used once per clip."): study.each_score_once,
        _("Captions from other clips served as hidden checks."): study.check_decoys,
        _("Repeated sheets served as hidden checks."): study.check_repeats,
        _("The ratings were generated by a program."): analysis["generated"],
    }
    statistics = _(
        "Intervals and tests come from least squares with errors clustered by clip and by "
        "evaluator, on a t distribution. P-values are two-tailed, and corrected over all pairs by "
        "Holm's method; intervals are not corrected."
    )
    return " ".join([design, *(text for text, applies in options.items() if applies), statistics])
