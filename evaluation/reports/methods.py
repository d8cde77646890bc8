"""The report's methods paragraph, ready to paste into a paper."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from django.utils.translation import gettext as _

from captioning.models import System
from captioning.systems import system_methods
from earmark.metrics.judge import INSTRUCTIONS, judges
from earmark.metrics.registry import METRICS, REGISTRY, TIMED_METRICS, label_of
from earmark.scoring.findings import common_clip_notes
from earmark.scoring.results import DEAF, PERMUTATIONS, RESAMPLES, ScoringResult
from earmark.scoring.tables import about_untimed
from evaluation.models import Leaderboard
from evaluation.scoring.results import draft_findings, system_findings
from projects.languages import language_name


def methods(leaderboard: Leaderboard, result: ScoringResult) -> str:
    systems = leaderboard.systems.filter(name__in=[row.name for row in result.systems])
    parts = [
        _data(leaderboard, result),
        *map(system_methods, systems),
        _trained_models(systems),
        (finding.text for finding in system_findings(leaderboard, result)),
        _metrics(result),
        _controls(leaderboard, result),
        _statistics(result),
    ]
    return " ".join(chain(*parts))


def _trained_models(systems: Iterable[System]) -> Iterator[str]:
    for system in systems:
        run = next(
            (r for r in system.project.runs.all() if r.captioner_key == system.made_by), None
        )
        if run and run.provenance:
            yield _(
                "“%(name)s” is Earmark's %(model)s model on %(features)s features. It was trained "
                "on %(clips)s clips with seed %(seed)s for %(epochs_run)s epochs, of which epoch "
                "%(epoch_kept)s was kept."
            ) % {**run.provenance, "name": system.name, "model": run.model.replace("gru", "GRU")}


def _data(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[str]:
    snapshot = leaderboard.snapshot
    if snapshot.number:
        text = _(
            "Captions in %(language)s were scored on %(clips)s clips of the %(split)s split, with "
            "%(references)s references in all (snapshot %(number)s, SHA-256 %(digest)s)."
        )
    elif not result.references:
        text = _("Captions in %(language)s were scored on %(clips)s clips, without references.")
    else:
        text = _(
            "Captions in %(language)s were scored on %(clips)s clips, with %(references)s "
            "references in all (SHA-256 %(digest)s)."
        )
    yield text % {
        "language": language_name(leaderboard.language),
        "clips": f"{len(result.clips):,}",
        "split": leaderboard.split,
        "references": f"{result.references:,}",
        "number": snapshot.number,
        "digest": snapshot.digest,
    }
    if leaderboard.clips == Leaderboard.Clips.WITH_AUDIO:
        yield _("Only clips that have a recording were scored.")
    if generated := snapshot.generated_captions.get(leaderboard.split):
        yield _("References that a machine wrote: %(count)s.") % {"count": f"{generated:,}"}
    yield from (finding.text for finding in draft_findings(leaderboard))
    if result.left_out:
        yield _("Clips left out for having too few references: %(count)s.") % {
            "count": f"{result.left_out:,}"
        }
    clips = snapshot.stream_clips(leaderboard.split)
    references = (each for clip in clips for each in leaderboard.references_among(clip.captions))
    if translated := sum(each.origin == "translated" for each in references):
        yield _("References that were translated by machine: %(count)s.") % {
            "count": f"{translated:,}"
        }
    if snapshot.leaking_clips:
        yield _(
            "%(clips)s clips share a recording with a clip in another split, which can flatter a "
            "model."
        ) % {"clips": f"{snapshot.leaking_clips:,}"}


def _judges(signatures: Mapping[str, str]) -> Iterator[str]:
    """`signatures` are by column. The prompt is quoted unless it has been changed since."""
    for metric in (each for each in INSTRUCTIONS if each in signatures):
        yield _(
            "%(metric)s is a language model's rating from 0 to 100, divided by 100, in the manner "
            "of CLAIR-A (%(signature)s)."
        ) % {"metric": label_of(metric), "signature": signatures[metric]}
        for _metric, judge in judges([metric]):
            if "|".join(judge.signature) in signatures[metric]:
                yield _("Its prompt was “%(prompt)s”.") % {"prompt": judge.prompt}


def _metrics(result: ScoringResult) -> Iterator[str]:
    tokenization = {
        "word": _("Text was lower-cased, stripped of punctuation and cut into words."),
        "char": _("Text was lower-cased, stripped of punctuation and cut into characters."),
        "given": _("The tokens that came with the data were used unchanged."),
        "ptb": _("Text was lower-cased and cut into Penn Treebank tokens, without punctuation."),
    }
    if any(
        REGISTRY[name].reads_tokens for name, own in METRICS.items() if own[0] in result.columns
    ):
        yield tokenization[result.tokenizer]
    if result.references:
        yield from _protocol(result)
    if "meteor" in result.columns:
        yield _("METEOR is that of the COCO caption tools.")
    if {"spice", "spider", "spider_fl"} & set(result.columns):
        yield _("SPICE is that of the COCO caption tools.")
    if {"fense", "spider_fl"} & set(result.columns):
        yield _("FENSE and its detector of fluency errors are those of aac-metrics.")
    if "semantic" in result.columns:
        yield _(
            "The semantic score averages the cosine of sentence embeddings and the share of the "
            "references' content words that a caption has, and penalises captions that are "
            "too short, too long, broken or repetitive."
        )
    if "support" in result.columns:
        yield _(
            "Support is how closely the references match a caption's content words, by their stems "
            "and embeddings, and omissions is how far the caption fails to match theirs. Neither "
            "uses the audio."
        )
    if timed := [name for name in TIMED_METRICS if name in result.columns]:
        yield _(
            "Each span counted as one, and a caption was scored against each reference alone. "
            "Event F1 and segment F1 are those of sed_eval, pooled over clips, with matching "
            "sentences in place of equal labels. Overlap F1 pairs spans one to one for the highest "
            "total of IoU × similarity, and is averaged over clips. The settings were: "
            "%(signatures)s."
        ) % {"signatures": "; ".join(result.signatures[name] for name in timed)}
    yield from _judges(result.signatures)
    yield from common_clip_notes(result, _)


def _protocol(result: ScoringResult) -> Iterator[str]:
    has_bleu = "bleu_4" in result.columns
    if result.protocol == "paper":
        yield _(
            "Each reference was left out in turn: it served as a caption, and systems "
            "were scored against the same remaining ones. Turns were averaged for each clip, then "
            "over clips."
        )
        if has_bleu:
            yield _("BLEU is per sentence, with Chen and Cherry's smoothing method 1.")
        return
    yield _("Systems were scored against all references, as in the COCO caption tools.")
    if has_bleu:
        yield _("BLEU is pooled over clips.")
    if result.human.clips and result.is_outdated:
        yield _("The references' row is each clip's first reference against the others.")
    elif result.human.clips:
        yield _("For the references' row, each reference was scored against the others in turn.")


def _controls(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[str]:
    if result.row(DEAF) and result.is_deaf_from_references:
        yield _(
            "The deaf baseline is the reference chosen for its BLEU-4 when given to every clip. "
            "The recording that it came from got the best of the others' references."
        )
    elif result.row(DEAF):
        yield _(
            "The deaf baseline is the caption from the %(split)s split chosen for its "
            "BLEU-4 there when given to every clip."
        ) % {"split": leaderboard.train_split}
    if "semantic" in result.deaf_sentences:
        yield _("For the semantic score it was chosen by that score, on a sample of those clips.")
    if any(row.kind == "shuffled" for row in result.rows):
        yield _("A shuffle control deals a system's own captions to the wrong clips.")
    yield from about_untimed(result, _)


def _statistics(result: ScoringResult) -> Iterator[str]:
    """Describes only the intervals and tests that the result has."""
    with_interval = [c for c in result.columns if any(c in row.intervals for row in result.rows)]
    tested = [c for c in result.columns if any(gap.column == c for gap in result.gaps)]
    if not with_interval:
        return
    if result.is_by_recording:
        yield _(
            "The clips came from %(count)s recordings, which were the units of all intervals and "
            "tests."
        ) % {"count": f"{result.recordings:,}"}
    elif result.recordings == 1:
        yield _("All clips came from one recording, and the results hold for that one.")
    else:
        yield _("Clips were taken to be independent.")
    yield from _by_method(
        with_interval,
        result.t_intervals,
        _("Intervals are 95%% percentile intervals from %(count)s bootstrap resamples.")
        % {"count": f"{RESAMPLES:,}"},
        _("Intervals are 95%% t intervals, with jackknife standard errors.") % {},
    )
    yield from _by_method(
        tested,
        result.t_tests,
        _("Differences were tested with %(count)s paired permutations, two-sided, at 0.05.")
        % {"count": f"{PERMUTATIONS:,}"},
        _("Differences were tested with paired t-tests on the jackknife, two-sided, at 0.05."),
    )
    if tested and len(result.systems) > 2:
        yield _("Tests between systems were corrected by Holm's method.")


def _by_method(
    columns: Sequence[str], with_t: Sequence[str], usual: str, t_method: str
) -> Iterator[str]:
    """The sentences of the methods that were used. If both were, it says where t was."""
    own = [column for column in columns if column in with_t]
    if len(own) < len(columns):
        yield usual
    if 0 < len(own) < len(columns):
        labels = ", ".join(map(label_of, own))
        yield _("For %(metrics)s only: %(method)s") % {"metrics": labels, "method": t_method}
    elif own:
        yield t_method
