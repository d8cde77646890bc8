"""Pairs of a better and a worse caption, from the shared data (see docs/validation/metrics.md)."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.audio.sounds import Sound
from earmark.files.labels import read_labels
from earmark.metrics.judge import sounds_in
from earmark.scoring.against_people import CaptionToScore
from earmark.text.tokens import join_words, words
from tests.shared import SHARED

HALVES = ("Tuning half", "Held-out half")  # The even-numbered clips, and the odd ones.
LABEL_FILES = {
    "clotho": "clotho/clotho_captions_evaluation.csv",
    "hospital": "hospital/dev_cn.json",
}
DEAF_SENTENCES = {  # As `earmark score` chooses them on the hospital training set.
    "Deaf, chosen by BLEU": "在病房里有人的对话声",
    "Deaf, chosen by semantic": "医院内医生对病人说话，后期操作声",
}


@dataclass(frozen=True)
class Pair:
    clip: int
    groups: Sequence[str]  # The columns of results that it counts in.
    better: CaptionToScore
    worse: CaptionToScore


def captions_by_clip(data: str) -> list[list[str]]:
    """People's captions. Those of AudioCaps are the ones in BRACE's hallucination pairs."""
    if data == "audiocaps":
        firsts = {pair.clip: pair.better for pair in reversed(list(hallucination_pairs()))}
        return [[item.caption, *item.references] for _, item in sorted(firsts.items())]
    labels = read_labels(SHARED / "data" / LABEL_FILES[data]).by_clip().values()
    return [[label.caption for label in each] for each in labels]


def clotho_eval_pairs(most: int | None = None) -> Iterator[Pair]:
    for number, kind, (first, second, *_, votes), references in _judged("clotho_eval", most):
        withheld = {"HC": (first, second), "MM": (None, None)}.get(kind[:2], (first, first))
        items = [
            CaptionToScore(number, caption, [each for each in references if each != out])
            for caption, out in zip((first, second), withheld, strict=True)
        ]
        yield from _voted(number, ["All", HALVES[number % 2], kind[:2]], items, votes)


def brace_pairs(most: int | None = None) -> Iterator[Pair]:
    """Votes between an intact caption and a broken one seem set by rule, so they count apart."""
    for number, kind, (*captions, one, other, votes), references in _judged("brace_clotho", most):
        others = [each for each in references if each not in captions]
        is_by_rule = one.endswith("_broken") != other.endswith("_broken")
        groups = ["Intact and broken"] if is_by_rule else ["Judged", kind.partition("_")[0]]
        items = [CaptionToScore(number, caption, others) for caption in captions]
        yield from _voted(number, ["All", *groups], items, votes)


def brace_audio(folder: Path) -> Callable[[int], Sound | None]:
    """Finds the recordings of `brace_pairs` in a folder, by their clips' numbers."""
    clips = json.loads((SHARED / "data/judgments/brace_clotho.json").read_bytes())
    sound_of = sounds_in(folder)
    return lambda number: sound_of(clips[number]["file_name"])


def hallucination_pairs(most: int | None = None) -> Iterator[Pair]:
    for number, _, (*captions, source, _, own), _ in _judged("brace_hallucinations", most):
        items = [CaptionToScore(number, caption, own["references"]) for caption in captions]
        votes = [1 if source == "human" else -1]
        yield from _voted(number, ["All", HALVES[number % 2]], items, votes)


def damaged_pairs(most: int | None = None) -> Iterator[Pair]:
    """A person's caption of a hospital clip, and a generated worse one."""
    clips = captions_by_clip("hospital")[:most]
    generator = random.Random(0)
    for number, (caption, *others) in enumerate(clips):
        cut = words(caption)
        worse = {
            "Another clip's": generator.choice(clips[:number] + clips[number + 1 :])[0],
            **DEAF_SENTENCES,
            "Cut in half": join_words(cut[: len(cut) // 2]),
            "Ending looped": join_words(cut + cut[-3:] * 2),
        }
        for group, text in worse.items():
            yield Pair(
                number,
                [group],
                CaptionToScore(number, caption, others),
                CaptionToScore(number, text, others),
            )


def _judged(name: str, most: int | None) -> Iterator[tuple[int, str, list[Any], list[str]]]:
    """Each pair in a file of judgments, with its clip's number, its kind and the references."""
    clips = json.loads((SHARED / f"data/judgments/{name}.json").read_bytes())
    for number, clip in enumerate(clips[:most]):
        for kind, pair in clip.items():
            if kind != "references" and isinstance(pair, list):
                yield number, kind, pair, clip.get("references", [])


def _voted(
    number: int, groups: list[str], items: list[CaptionToScore], votes: list[int]
) -> Iterator[Pair]:
    if sum(votes):
        yield Pair(number, groups, *(items if sum(votes) > 0 else items[::-1]))
