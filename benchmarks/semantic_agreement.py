"""How often each metric orders two captions as people do, on Clotho-Eval and BRACE.

The even-numbered clips chose the form and the constants of `semantic` (on Clotho-Eval) and of
`support` (on the hallucinations); the odd ones had no say. There are no judged pairs in Chinese, so
there a metric must tell a person's caption from a generated worse one. A tie is a miss.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks import caption_pairs
from benchmarks.caption_pairs import HALVES, Pair
from earmark.metrics.judge import judge_notices
from earmark.metrics.measure import Options
from earmark.metrics.registry import REGISTRY, default_metrics, is_lower_better, label_of
from earmark.metrics.sentences import PROTOCOLS
from earmark.scoring.against_people import score_captions
from earmark.tables import markdown_table
from earmark.text.tokens import SCORING_TOKENIZERS

# Each set's pairs, and the groups that come first in its table.
SETS = {
    "clotho-eval": (caption_pairs.clotho_eval_pairs, ["All", *HALVES, "HC", "HI", "HM"]),
    "brace": (caption_pairs.brace_pairs, ["All", "Intact and broken", "Judged"]),
    "hallucinations": (caption_pairs.hallucination_pairs, ["All", *HALVES]),
    "hospital": (caption_pairs.damaged_pairs, []),
}


def is_ordered(column: str, better: float | None, worse: float | None) -> bool:
    if better is None or worse is None:
        return False
    return better < worse if is_lower_better(column) else better > worse


def print_agreement(name: str, pairs: list[Pair], first: Sequence[str], options: Options) -> None:
    scores = score_captions([item for pair in pairs for item in (pair.better, pair.worse)], options)
    members: dict[str, list[int]] = {group: [] for group in first}
    for index, pair in enumerate(pairs):
        for group in pair.groups:
            members.setdefault(group, []).append(index)
    members = {group: indices for group, indices in members.items() if indices}

    rows = []
    for column, values in scores.values.items():
        right = [is_ordered(column, *each) for each in zip(values[::2], values[1::2], strict=True)]
        shares = (fmean(right[index] for index in indices) for indices in members.values())
        rows.append([label_of(column), *(f"{share:.1%}" for share in shares)])
    header = [name, *(f"{group} ({len(indices):,})" for group, indices in members.items())]
    print(markdown_table(header, rows))
    for column, values in scores.values.items():
        if missing := values.count(None):
            print(f"{label_of(column)} gave {missing:,} captions no score. Their pairs are misses.")
    for column, reason in scores.undefined.items():
        print(f"{label_of(column)} was not computed. {reason.text()}")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metrics", nargs="+", choices=REGISTRY, default=default_metrics())
    parser.add_argument("--data", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--clips", type=int, help="at most this many of each set")
    parser.add_argument("--protocol", choices=PROTOCOLS, default="paper", help="for BLEU")
    parser.add_argument("--tokenizer", choices=SCORING_TOKENIZERS, default="word")
    parser.add_argument("--model", default="", help="a sentence model's name or folder")
    parser.add_argument("--judge", default="", help="the service in captioners.toml for judge")
    parser.add_argument("--audio", type=Path, help="Clotho's recordings, for judge_audio on brace")
    asked = parser.parse_args()
    for _, notice in judge_notices(asked.metrics, asked.judge):
        print(notice)
    for name in asked.data:
        audio = caption_pairs.brace_audio(asked.audio) if asked.audio and name == "brace" else None
        options = Options(
            protocol=asked.protocol,
            tokenizer=asked.tokenizer,
            metrics=asked.metrics,
            model=asked.model,
            settings={"judge": {"service": asked.judge, "audio": audio}},
        )
        pairs, first = SETS[name]
        print_agreement(name, list(pairs(asked.clips)), first, options)


if __name__ == "__main__":
    main()
