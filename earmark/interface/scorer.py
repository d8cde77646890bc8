"""Scores captions again and again against references that are prepared once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from earmark.errors import InputError
from earmark.files.candidates import close_open_ends, match_candidates
from earmark.files.label_rows import Label
from earmark.files.labels import Source, is_table, read_source, texts_of
from earmark.files.timed import given_labels
from earmark.interface.labels import unwrapped, warn
from earmark.metrics.measure import chosen_options, with_timed_settings
from earmark.metrics.registry import TIMED_METRICS, label_of
from earmark.metrics.sentences import Protocol, Sentence
from earmark.scoring.references import (
    as_references,
    language_of,
    select_captions,
    tokenized,
    usable_references,
    with_silence,
)
from earmark.scoring.suite import MetricSuite
from earmark.tables import Table, as_html
from earmark.text.tokens import Tokenizer


@dataclass(frozen=True)
class BatchScores:
    """The result of a `Scorer`, over the captions that it was given."""

    scores: dict[str, float | None]  # By column. None if it could not be computed.
    per_clip: dict[str, list[float | None]]  # By column, in the order of `clips`.
    clips: list[str]
    signature: str
    undefined: dict[str, str]  # Why each score is None.

    def _repr_html_(self) -> str:
        header, note = [*map(label_of, self.scores)], [*self.undefined.values(), self.signature]
        return as_html(Table("scores", "Scores", header, [[*self.scores.values()]], " ".join(note)))


class Scorer:
    """For a training loop: no intervals, tests or controls, and no work is done twice.

    The arguments are those of `score`. CIDEr-D's weights come from all of `references`, however
    few clips a call scores.
    """

    def __init__(
        self,
        references: Source,
        *,
        metrics: str | Sequence[str] | None = None,
        protocol: Protocol | None = None,
        tokenizer: Tokenizer | None = None,
        preset: str | None = None,
        model: str = "",
        match: str | None = None,
        collar: float | None = None,
        segment: float | None = None,
        settings: Mapping[str, Any] | None = None,
        split: str = "",
        language: str = "",
    ) -> None:
        settings = with_timed_settings(settings, match=match, collar=collar, segment=segment)
        if "timed" in settings and metrics is None and preset is None:
            metrics = TIMED_METRICS
        options = chosen_options(
            preset, protocol, tokenizer, metrics, model=model, settings=settings
        )
        self._is_timed = any(name in TIMED_METRICS for name in options.metrics)
        file = read_source(unwrapped(references), "references", timed=self._is_timed)
        file = as_references(file, warn)
        labels = select_captions(file, split, language)
        options = replace(options, language=language_of(file, language))
        options = options.with_usable_tokenizer(
            each.caption for own in labels.values() for each in own
        )
        sentences = with_silence(tokenized(labels, options.tokenizer), file)
        options = options.with_usable_protocol(sentences.values(), warn)
        self.clips, self._durations = list(labels), file.durations
        self._references = usable_references(sentences, options.protocol, options.metrics)
        self._suite = MetricSuite([*self._references.values()], options)
        if left_out := len(self.clips) - len(self._references):
            warn(f"Clips left out for having too few references: {left_out:,}.")
        for column, reason in self._suite.undefined.items():
            warn(f"{label_of(column)} cannot be computed. {reason.text()}")

    def __call__(self, candidates: Source, clips: Sequence[object] | None = None) -> BatchScores:
        """Scores the captions that are given, which may be for only some of the clips.

        A list of captions goes with `clips`, by default all. A clip may be named several times.
        """
        names, hypotheses = self._read(unwrapped(candidates), clips)
        suite, references = self._suite, self._references
        pairs = [
            suite.pairs_of(own, references[clip]) if clip in references else []
            for clip, own in zip(names, hypotheses, strict=True)
        ]
        if not any(pairs):
            raise InputError("None of these clips has enough references.")
        stats = suite.pairs(pairs, names)
        undefined = {column: why.text() for column, why in suite.undefined.items()}
        scores = dict.fromkeys([*suite.columns, *undefined]) | suite.overall(stats)
        return BatchScores(scores, suite.per_clip(stats), names, suite.signature, undefined)

    def _read(
        self, candidates: Any, clips: Sequence[object] | None
    ) -> tuple[list[str], list[Sentence]]:
        if is_table(candidates):
            file = read_source(candidates, "candidates", candidates=True, timed=self._is_timed)
            found = match_candidates(file, self.clips)
            close_open_ends(file, found, self._durations)
            for problem in found.warnings:
                warn(problem)
            return list(found.captions), [*map(self._sentence, found.captions.values())]
        if hasattr(candidates, "items"):
            clips, candidates = list(candidates.keys()), [own for _, own in candidates.items()]
        names, captions = [*map(str, self.clips if clips is None else clips)], list(candidates)
        if len(names) != len(captions):
            raise InputError(
                "There are %(count)s captions for %(clips)s clips. Give one for each clip.",
                count=len(captions),
                clips=len(names),
            )
        if unknown := (set(names) - self._references.keys()).difference(self.clips):
            raise InputError("The references have no clip %(clip)s.", clip=min(unknown))
        labels = [*map(self._labels, names, captions)]
        if any(len(own) > 1 for own in labels):
            raise InputError("For several captions of one clip, name the clip once for each.")
        return names, [self._sentence(next(iter(own), None)) for own in labels]

    def _labels(self, clip: str, given: object) -> list[Label]:
        if self._is_timed:
            duration = self._durations[clip]
            labels, problems = given_labels(0, clip, given, is_reply=True, duration=duration)
            for problem in problems:
                warn(f"{clip}: {problem}")
            if labels is not None:
                return labels
        return [Label(0, clip, text) for text in texts_of("candidates", clip, given)]

    def _sentence(self, label: Label | None) -> Sentence:
        label = label or Label(0, "", "")
        return Sentence.of(label.caption, self._suite.options.tokenizer, label.tokens, label.events)
