"""How well `support` finds what a caption made up, and how often it doubts people's captions.

The even-numbered clips of each data set chose the form and the constants of the metric, and the
odd ones had no say. Only BRACE's pairs are other people's; the added clauses are generated here.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from benchmarks.caption_pairs import HALVES, captions_by_clip, hallucination_pairs
from earmark.metrics.measure import Context, Options
from earmark.metrics.sentences import Sentence, leave_one_out
from earmark.metrics.support import OMITTED, UNSUPPORTED
from earmark.tables import markdown_table
from earmark.text import fluency
from earmark.text.tokens import is_han, words

CLAUSE_END = re.compile(
    r"[,;.，。、；]|\b(?:and|while|as|then|followed by|before|after|with)\b"
    r"|伴有|伴随着?|以及|还有|和",
    re.IGNORECASE,
)
# Model-written. Hospital clips are so alike that another clip's clause is often true of this one.
EVERYDAY_SOUNDS = (
    "狗叫声 有鸟在叫 汽车喇叭声 外面在下雨 有人弹钢琴 打雷的声音 火车驶过 猫叫声 风声 海浪声 "
    "观众鼓掌 飞机飞过 鞭炮声 有人炒菜 警笛声 玻璃打碎了"
)

Clips = Sequence[Sequence[str]]


class Case(NamedTuple):
    clip: int
    references: Sequence[str]
    true: str
    false: str = ""


@dataclass(frozen=True)
class Result:
    support: float
    omissions: float
    unsupported: list[str]
    omitted: list[str]


Check = Callable[[Case, Result, Result], bool]  # Given the results of the true and the false one.


def is_ordered(case: Case, true: Result, false: Result) -> bool:
    return true.support > false.support


def names_it_first(case: Case, true: Result, false: Result) -> bool:
    return any(word.lower() not in words(case.true) for word in false.unsupported[:1])


def names_it(case: Case, true: Result, false: Result) -> bool:
    return any(word.lower() not in words(case.true) for word in false.unsupported)


def doubts_a_word(case: Case, true: Result, false: Result) -> bool:
    return bool(true.unsupported)


def names_an_omission(case: Case, true: Result, false: Result) -> bool:
    return bool(true.omitted)


def omits_more(case: Case, true: Result, false: Result) -> bool:
    return false.omissions > true.omissions


def clauses(caption: str) -> list[str]:
    pieces = (piece.strip() for piece in CLAUSE_END.split(caption))
    return [p for p in pieces if sum(bool(fluency.content([word])) for word in words(p)) > 1]


def extended(caption: str, clause: str) -> str:
    return caption.rstrip(".。 ") + ("，" if is_han(clause) else " and ") + clause


def added_clauses(clips: Clips, pool: Sequence[str] = ()) -> Iterator[Case]:
    """Each caption with a clause of its clip's next caption, and with one from another clip.

    Neither the caption nor the source of the true clause is among the references.
    """
    generator = random.Random(0)
    for number, captions in enumerate(clips):
        same_half = [other for other in range(number % 2, len(clips), 2) if other != number]
        for index in range(len(captions) if len(captions) > 2 else 0):
            caption, source, *references = [*captions[index:], *captions[:index]]
            true = clauses(source)
            false = pool or [c for e in clips[generator.choice(same_half)] for c in clauses(e)]
            if true and false:
                texts = (extended(caption, generator.choice(each)) for each in (true, false))
                yield Case(number, references, *texts)


def is_invention(case: Case, clips: Clips) -> bool:
    """Whether the false clause has a content word that none of the clip's captions has."""
    return not fluency.content(words(case.false)) <= {
        stem for caption in clips[case.clip] for stem in fluency.content(words(caption))
    }


def own_captions(clips: Clips) -> Iterator[Case]:
    """Each caption against its clip's others. The false one is its first clause alone."""
    for number, captions in enumerate(clips):
        for caption, others in leave_one_out(captions):
            first, *rest = clauses(caption) or [""]
            yield Case(number, others, caption, first if rest else "")


def measured(cases: Sequence[Case], model: str) -> list[tuple[Case, Result, Result]]:
    pairs = [
        (Sentence.of(text), [*map(Sentence.of, case.references)])
        for case in cases
        for text in (case.true, case.false)
    ]
    hypotheses, references = zip(*pairs, strict=True)
    support = Context(references, Options(model=model), hypotheses).measure("support")
    scores, notes = support.stats(pairs, ()).T, support.notes(pairs, ())
    results = list(map(Result, *scores, notes[UNSUPPORTED], notes[OMITTED]))
    return list(zip(cases, results[::2], results[1::2], strict=True))


def row(title: str, check: Check, results: Sequence[tuple[Case, Result, Result]]) -> list[str]:
    halves = [[each for each in results if each[0].clip % 2 == half] for half in (0, 1)]
    shares = (fmean(check(*each) for each in own) for own in (results, *halves))
    return [title, f"{len(results):,}", *(f"{share:.1%}" for share in shares)]


def rows(data: str, most: int, model: str) -> Iterator[list[str]]:
    if data == "brace":
        pairs = hallucination_pairs(most)
        cases = [
            Case(p.clip, p.better.references, p.better.caption, p.worse.caption) for p in pairs
        ]
        results = measured(cases, model)
        yield row("Swapped word: ordered", is_ordered, results)
        yield row("Swapped word: named first", names_it_first, results)
        return
    clips = captions_by_clip(data)[:most]
    added, own = list(added_clauses(clips)), list(own_captions(clips))
    everyday = list(added_clauses(clips, EVERYDAY_SOUNDS.split())) if data == "hospital" else []
    results = measured([*added, *own, *everyday], model)
    of_added, of_own = results[: len(added)], results[len(added) : len(added) + len(own)]
    inventions = [each for each in of_added if is_invention(each[0], clips)]
    yield row("Invented clause: ordered", is_ordered, inventions)
    yield row("Invented clause: a word named", names_it, inventions)
    yield row("Any other clip's clause: ordered", is_ordered, of_added)
    if of_everyday := results[len(added) + len(own) :]:
        yield row("Everyday sound: ordered", is_ordered, of_everyday)
        yield row("Everyday sound: a word named", names_it, of_everyday)
    yield row("A person's caption: a word doubted", doubts_a_word, of_own)
    yield row("A person's caption: an omission named", names_an_omission, of_own)
    yield row("First clause alone: omits more", omits_more, [e for e in of_own if e[0].false])


def main() -> None:
    sets = ["brace", "audiocaps", "clotho", "hospital"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=sets, default=sets)
    parser.add_argument("--clips", type=int, help="at most this many of each set")
    parser.add_argument("--model", default="", help="a sentence model's name or folder")
    options = parser.parse_args()
    for data in options.data:
        table = rows(data, options.clips, options.model)
        print(markdown_table([data, "Cases", "All", *HALVES], table), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
