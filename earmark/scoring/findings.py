"""Turns a comparison into sentences: one verdict, and further warnings and notes."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from earmark.files.candidates import is_mostly_copied
from earmark.messages import phrase
from earmark.metrics.registry import (
    CROSS_CHECK,
    LABELS,
    TIMED_METRICS,
    are_all_timed,
    is_lower_better,
    label_of,
)
from earmark.scoring.results import (
    DEAF,
    HUMAN,
    TIE,
    ScoreRow,
    ScoringResult,
    is_far_in_length,
    shuffled_key,
    untimed_key,
)

FEW = 30  # Clips or recordings.
EXPLAINED = 0.75  # Length explains a system's distance from people if it causes this share of it.


Tone = Literal["good", "warning", "note"]


class Finding(NamedTuple):
    tone: Tone
    text: str
    advice: str = ""  # For a verdict, which is one sentence: the first of the call-outs.


def unbeaten_controls(result: ScoringResult, system: ScoreRow, column: str) -> list[str]:
    """The keys of the controls that the system does not clearly beat, also for lack of a test."""
    controls = [shuffled_key(system.name)]
    if column in TIMED_METRICS:
        controls.insert(0, untimed_key(system.name))
    elif result.row(DEAF):
        controls.insert(0, DEAF)
    return [control for control in controls if not result.beats(system.key, control, column)]


def _fails_a_test(result: ScoringResult, system: ScoreRow, column: str) -> bool:
    """Whether the system was tested against a control, and does not clearly beat it."""
    unbeaten = unbeaten_controls(result, system, column)
    return any(result.gap(system.key, control, column) for control in unbeaten)


def _length_explains(system: ScoreRow, human: ScoreRow, column: str) -> bool:
    """Whether most of the system's distance from people goes when their lengths are made equal."""
    own, theirs = system.scores[column], human.scores.get(column, 0)
    control = system.length_control[column]
    if theirs - own <= TIE or control <= 0:
        return False
    # As ratios, since at an extreme length good and bad captions alike score nearly 0.
    if 1 - own / control > (1 - EXPLAINED) * (1 - own / theirs):
        return False
    is_long = system.repetition.length > human.repetition.length
    return not is_long or system.shortened.get(column, 0) - own >= EXPLAINED * (theirs - own)


def _labels(columns: Iterable[str]) -> str:
    return ", ".join(map(label_of, columns))


def undefined_notes(result: ScoringResult, translate: Callable[[str], str] = str) -> Iterator[str]:
    """A sentence for each reason why columns are empty."""
    by_reason = defaultdict(list)
    for column, reason in result.undefined.items():
        by_reason[reason.text(translate)].append(column)
    for text, columns in by_reason.items():
        template = phrase("%(metrics)s could not be computed. %(reason)s")
        yield translate(template) % {"metrics": _labels(columns), "reason": text}


def common_clip_notes(
    result: ScoringResult, translate: Callable[[str], str] = str
) -> Iterator[str]:
    """A sentence for each column that counts only some of the clips."""
    template = phrase(
        "%(metric)s is compared on the clips for which every system has a value: %(count)s of "
        "%(clips)s."
    )
    for column, count in result.column_clips.items():
        counts = {"count": f"{count:,}", "clips": f"{len(result.clips):,}"}
        yield translate(template) % {"metric": label_of(column), **counts}


class Findings:
    """The sentences about one comparison. `translate` looks each up in the reader's language."""

    def __init__(self, result: ScoringResult, translate: Callable[[str], str] = str) -> None:
        self._result = result
        self._translate = translate
        self._column = result.headline
        # Columns that came in a system's file have no controls.
        self._own_columns = [each for each in result.columns if each in LABELS]
        asked = [*self._own_columns, *result.undefined]
        self._compares_captions = bool(result.references) and not are_all_timed(asked)

    def verdict(self) -> Finding:
        result = self._result
        if not result.columns:
            return Finding("warning", self._text(phrase("Nothing could be scored.")))
        if not result.systems:
            return Finding("note", self._text(phrase("No system has been scored on these clips.")))
        best, *others = result.systems
        if invalid := self._invalid(best):
            return invalid
        if not self._column:
            return Finding("note", self._text(phrase("None of these metrics ranks systems.")))
        if unbeaten_controls(result, best, self._column):
            return self._falls_short(best)
        if result.is_timed:
            return self._timed_ranking(best, others)
        if others:
            return self._ranking(best, others)
        template = phrase(
            "%(system)s follows the audio: at %(score)s on %(metric)s, it clearly beats "
            "%(controls)s."
        )
        return Finding("good", self._text(template, best))

    def call_outs(self) -> list[Finding]:
        """The findings besides the verdict, warnings first."""
        verdict = self.verdict()
        found = [Finding(verdict.tone, verdict.advice)] if verdict.advice else []
        found += [*self._about_metrics(), *self._about_clips()]
        for place, system in enumerate(self._result.systems if self._column else []):
            found += self._about_system(system, in_verdict=place == 0)
        return sorted(found, key=lambda finding: finding.tone != "warning")

    def _ranking(self, best: ScoreRow, others: Sequence[ScoreRow]) -> Finding:
        """The verdict on the system that leads on the ranking metric and beats its controls."""
        result = self._result

        def finding(tone: Tone, template: str, rival: ScoreRow) -> Finding:
            details = {"rival": rival.name, "theirs": self._score(rival)}
            return Finding(tone, self._text(template, best, check=label_of(CROSS_CHECK), **details))

        for rival in others:
            if result.beats(rival.key, best.key, CROSS_CHECK):
                template = phrase(
                    "The metrics disagree, so no system is called best: %(system)s scores higher "
                    "than %(rival)s on %(metric)s (%(score)s against %(theirs)s), but clearly "
                    "lower on %(check)s."
                )
                advice = phrase(
                    "Typical or padded captions can make metrics disagree. A study can decide."
                )
                return finding("warning", template, rival)._replace(advice=self._text(advice))
        for rival in others:
            if not result.beats(best.key, rival.key, self._column):
                template = phrase(
                    "%(system)s has the highest %(metric)s score (%(score)s) and beats "
                    "%(controls)s, but its lead over %(rival)s (%(theirs)s) could be chance."
                )
                return finding("note", template, rival)
        template = phrase(
            "%(system)s is the best system on %(metric)s: at %(score)s it is clearly ahead of "
            "%(rival)s (%(theirs)s) and of %(controls)s."
        )
        return finding("good", template, others[0])

    def _timed_ranking(self, best: ScoreRow, others: Sequence[ScoreRow]) -> Finding:
        """The verdict on the system that leads on a timed metric and beats its controls."""
        close = [
            each for each in others if not self._result.beats(best.key, each.key, self._column)
        ]
        if close:
            template = phrase(
                "%(system)s knows when sounds happen and has the highest %(metric)s (%(score)s), "
                "but its lead over %(rival)s (%(theirs)s) could be chance."
            )
        elif others:
            template = phrase(
                "%(system)s knows when sounds happen, and is the best system on %(metric)s: at "
                "%(score)s it is clearly ahead of %(rival)s (%(theirs)s) and of its controls."
            )
        else:
            template = phrase(
                "%(system)s knows when sounds happen: at %(score)s on %(metric)s, it clearly beats "
                "its own sentences with their times ignored (%(untimed)s) and another clip's "
                "events (%(shuffled)s)."
            )
        rival = next(iter([*close, *others]), None)
        details = {"rival": rival and rival.name, "theirs": self._score(rival)}
        return Finding("note" if close else "good", self._text(template, best, **details))

    def _invalid(self, system: ScoreRow) -> Finding | None:
        """Why the system's scores say nothing about how well it listens, if that is so."""
        if system.is_in_other_script:
            template = phrase(
                "The captions of %(system)s seem to be in another language than the references, "
                "so its scores mean nothing without references in its own language."
            )
            return Finding("warning", self._text(template, system))
        captions = system.repetition.non_empty
        if not is_mostly_copied(system.copies, captions):
            return None
        template = phrase(
            "%(count)s of the %(clips)s captions of %(system)s equal a reference word for word, "
            "so its scores mean nothing if these are the references, or if it has seen them."
        )
        counts = {"count": f"{system.copies:,}", "clips": f"{captions:,}"}
        return Finding("warning", self._text(template, system, **counts))

    def _falls_short(self, system: ScoreRow) -> Finding:
        """The warning on a system that does not clearly beat all of its controls."""
        unbeaten = unbeaten_controls(self._result, system, self._column)
        if system.without_events == system.repetition.non_empty > 0:
            template = phrase("%(system)s gives no times, so it scores 0 on %(metric)s.")
            return Finding("warning", self._text(template, system))
        if not self._result.gaps:
            template = phrase(
                "%(system)s scores %(score)s on %(metric)s, but one clip cannot show whether it "
                "follows the audio."
            )
            return Finding("warning", self._text(template, system))
        if unbeaten == [untimed_key(system.name)]:
            template = phrase(
                "%(system)s follows the audio, but is not shown to know when sounds happen: at "
                "%(score)s on %(metric)s, it does not clearly beat its own sentences with their "
                "times ignored (%(untimed)s)."
            )
        elif self._result.is_timed:
            template = phrase(
                "%(system)s is not shown to know what is heard when: at %(score)s on %(metric)s, "
                "it does not clearly beat another clip's events (%(shuffled)s)."
            )
        elif len(unbeaten) == 2:
            template = phrase(
                "%(system)s is not shown to listen: at %(score)s on %(metric)s, it clearly beats "
                "neither one fixed sentence (%(deaf)s) nor its own captions shuffled between "
                "clips (%(shuffled)s)."
            )
        elif unbeaten == [DEAF]:
            template = phrase(
                "%(system)s reacts to the audio, but at %(score)s on %(metric)s it is not clearly "
                "better than one fixed sentence given to every clip (%(deaf)s)."
            )
        else:
            template = phrase(
                "%(system)s is not shown to listen: at %(score)s on %(metric)s, it does not "
                "clearly beat its own captions shuffled between clips (%(shuffled)s)."
            )
        return Finding("warning", self._text(template, system))

    def _about_system(self, system: ScoreRow, in_verdict: bool) -> Iterator[Finding]:
        result, figures = self._result, system.repetition
        if invalid := self._invalid(system):
            if not in_verdict:
                yield invalid
            if system.is_in_other_script:
                return
        elif unbeaten_controls(result, system, self._column):
            if not in_verdict:
                yield self._falls_short(system)
        elif weak := [each for each in self._own_columns if _fails_a_test(result, system, each)]:
            template = phrase("On %(metrics)s, %(system)s does not clearly beat %(controls)s.")
            yield Finding("warning", self._text(template, system, metrics=_labels(weak)))
        if in_verdict and result.beats(HUMAN, system.key, self._column):
            template = phrase(
                "%(system)s is clearly behind the references on %(metric)s: %(score)s against "
                "%(human)s."
            )
            yield Finding("note", self._text(template, system, human=self._score(result.human)))
        elif result.beats(system.key, HUMAN, self._column):
            template = phrase(
                "%(system)s scores above the references on %(metric)s. That shows that it writes "
                "typical captions; only listeners can say whether they are better."
            )
            yield Finding("note", self._text(template, system))
        counts = {"clips": f"{figures.sentences:,}"}
        if missing := figures.empty - system.rightly_empty:
            template = phrase(
                "%(system)s has no caption for %(count)s of the %(clips)s clips. Each scores 0."
            )
            yield Finding("warning", self._text(template, system, count=missing, **counts))
        if 0 < system.without_events < figures.non_empty:
            template = phrase(
                "%(system)s has no times for %(count)s of the %(clips)s clips. Each scores 0."
            )
            count = system.without_events
            yield Finding("warning", self._text(template, system, count=count, **counts))
        if 0 < figures.distinct_sentences < figures.non_empty / 2:
            template = phrase(
                "%(system)s repeats itself. Distinct sentences for %(clips)s clips: %(count)s."
            )
            count = figures.distinct_sentences
            yield Finding("note", self._text(template, system, count=count, **counts))
        if not self._compares_captions:
            return
        yield from self._about_length(system)
        is_unsplit = 0 < figures.mean_tokens < result.human.repetition.mean_tokens / 4
        if result.tokenizer == "given" and is_unsplit:
            template = phrase(
                "The captions of %(system)s seem not to be cut into tokens as the references are. "
                "Put spaces between their tokens, or score by word or by character."
            )
            yield Finding("warning", self._text(template, system))

    def _about_length(self, system: ScoreRow) -> Iterator[Finding]:
        human = self._result.human
        lengths = system.repetition.length, human.repetition.length
        if not is_far_in_length(*lengths):
            return
        details = {"own": f"{lengths[0]:.1f}", "theirs": f"{lengths[1]:.1f}"}
        explained = [
            each for each in system.length_control if _length_explains(system, human, each)
        ]
        if not explained:
            template = phrase(
                "The captions of %(system)s have %(own)s tokens on average, and the references "
                "%(theirs)s. Length alone moves most metrics, so compare with care."
            )
            yield Finding("note", self._text(template, system, **details))
            return
        template = phrase(
            "Length alone explains why %(system)s is behind the references on %(metrics)s. Its "
            "captions have %(own)s tokens on average, and the references %(theirs)s. At its "
            "length, the references would fall from %(human)s to %(control)s on %(example)s."
        )
        example = explained[-1]
        details |= {
            "metrics": _labels(explained),
            "example": label_of(example),
            "human": f"{human.scores[example]:.3f}",
            "control": f"{system.length_control[example]:.3f}",
        }
        yield Finding("warning", self._text(template, system, **details))

    def _about_metrics(self) -> Iterator[Finding]:
        result = self._result
        for text in undefined_notes(result, self._translate):
            yield Finding("warning", text)
        for text in common_clip_notes(result, self._translate):
            yield Finding("note", text)
        if not self._compares_captions:
            return
        deaf, human = result.row(DEAF), result.human
        if not deaf:
            template = phrase("There is no deaf baseline, because no training captions were given.")
            yield Finding("note", self._text(template))
            return
        deaf_wins = defaultdict(list)
        # Under `coco`, the human row has one reference fewer than the deaf baseline.
        for column in self._own_columns if result.protocol == "paper" else []:
            lead = deaf.scores.get(column, math.nan) - human.scores.get(column, math.nan)
            if (-lead if is_lower_better(column) else lead) > 0:
                deaf_wins[result.deaf_sentences[column]].append(column)
        template = phrase(
            "One fixed sentence, “%(sentence)s”, chosen without any audio, outscores the "
            "references on %(metrics)s (%(example)s%(deaf)s against %(human)s). On this data, such "
            "a score rewards typical wording: matching them on it is no evidence of good captions."
        )
        for sentence, columns in deaf_wins.items():
            example = "bleu_4" if "bleu_4" in columns else columns[-1]
            text = self._text(
                template,
                sentence=sentence,
                metrics=_labels(columns),
                example=f"{LABELS[example]}: " if len(columns) > 1 else "",
                deaf=f"{deaf.scores[example]:.3f}",
                human=f"{human.scores[example]:.3f}",
            )
            yield Finding("warning", text)

    def _about_clips(self) -> Iterator[Finding]:
        result = self._result
        if result.left_out:
            template = phrase("Clips left out for having too few references: %(count)s.")
            yield Finding("note", self._text(template, count=f"{result.left_out:,}"))
        yield from self._about_recordings()
        if result.protocol == "coco" and self._compares_captions and result.human.clips:
            template = phrase(
                "References are scored against one reference fewer than systems, so the two are "
                "not tested against each other."
            )
            yield Finding("note", self._text(template))

    def _about_recordings(self) -> Iterator[Finding]:
        result = self._result
        clips = len(result.clips)
        counts: dict[str, Any] = {"clips": f"{clips:,}", "recordings": f"{result.recordings:,}"}
        if result.is_by_recording:
            template = phrase(
                "The %(clips)s clips come from %(recordings)s recordings. Intervals and tests "
                "treat each recording as one observation."
            )
            yield Finding("note", self._text(template, **counts))
        elif result.recordings == 1 < clips:
            template = phrase(
                "All %(clips)s clips come from one recording. Intervals and tests hold for that "
                "recording, and say nothing about others."
            )
            yield Finding("warning", self._text(template, **counts))
        if result.is_by_recording and result.recordings < FEW:
            template = phrase("With so few recordings, only large differences can be shown.")
            yield Finding("note", self._text(template))
        elif clips < FEW:
            template = phrase("With so few clips (%(clips)s), only large differences can be shown.")
            yield Finding("note", self._text(template, **counts))

    def _text(self, template: str, system: ScoreRow | None = None, **details: object) -> str:
        """Translates and fills in a template, which may use `_placeholders` of the system."""
        placeholders = self._placeholders(system) if system else {}
        return self._translate(template) % (placeholders | details)

    def _placeholders(self, system: ScoreRow) -> dict[str, object]:
        """The system's name, and its own and its controls' scores on the ranking metric."""
        result = self._result
        if result.is_timed:
            controls = phrase("its controls")
        elif result.row(DEAF):
            controls = phrase("captions chosen without listening")
        else:
            controls = phrase("its own captions shuffled between clips")
        return {
            "system": system.name,
            "metric": label_of(self._column),
            "score": self._score(system),
            "controls": self._translate(controls),
            "deaf": self._score(result.row(DEAF)),
            "shuffled": self._score(result.row(shuffled_key(system.name))),
            "untimed": self._score(result.row(untimed_key(system.name))),
        }

    def _score(self, row: ScoreRow | None) -> str:
        return f"{row.scores[self._column]:.3f}" if row and self._column in row.scores else ""
