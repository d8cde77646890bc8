"""A comparison as `earmark score --json` prints it."""

from dataclasses import asdict
from typing import Any

from earmark.metrics.registry import LABELS
from earmark.scoring.findings import Findings
from earmark.scoring.results import DEAF, HUMAN, ScoringResult, shuffled_key


def as_json(result: ScoringResult) -> dict[str, Any]:
    """The result as JSON. `undefined` says why a score is null.

    The first system's rows are `candidates` and `shuffled`. Any other's go by their `Row.key`.
    """
    systems = [row for row in result.rows if row.kind == "system"]
    named = {HUMAN: "human", DEAF: "deaf"}
    for first in systems[:1]:
        named |= {first.key: "candidates", shuffled_key(first.name): "shuffled"}
    keys = {row.key: named.get(row.key, row.key) for row in result.rows}
    scores: dict[str, Any] = {
        named[row.key]: result.scores_of(row) for row in result.rows if row.key in named
    }
    undefined = {column: reason.text() for column, reason in result.undefined.items()}
    if deaf := result.row(DEAF):
        scores["deaf"] = {"caption": deaf.name, **scores["deaf"]}
    if (LABELS.keys() & result.columns) - result.human.scores.keys():
        undefined["human"] = "Too few clips have a second reference to score one against."
    return {
        "clips": len(result.clips),
        "recordings": result.recordings,
        "column_clips": result.column_clips,
        "verdict": Findings(result).verdict().text,
        "left_out": result.left_out,
        "empty": sum(system.repetition.empty for system in result.systems),
        "copies": sum(system.copies for system in result.systems),
        "signature": result.signature,
        **scores,
        "systems": {row.name: result.scores_of(row) for row in systems},
        "deaf_captions": result.deaf_sentences,
        "signatures": result.signatures,
        "undefined": undefined,
        "ci95": {keys[row.key]: row.intervals for row in result.rows},
        "repetition": {keys[row.key]: asdict(row.repetition) for row in result.rows},
        "commonest": {row.name: row.commonest for row in systems if row.commonest},
        "comparisons": [
            {
                "a": keys[gap.first],
                "b": keys[gap.second],
                "metric": gap.column,
                "difference": gap.difference,
                "ci95": gap.interval,
                "p": gap.p,
            }
            for gap in result.gaps
            if gap.column in result.columns
        ],
    }
