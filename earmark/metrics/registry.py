"""Every metric, with its columns, its languages and what it needs. Imports nothing heavy.

To add one, write a `Measure` and list it in `REGISTRY`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earmark.metrics import needs
from earmark.metrics.needs import Need

ENGLISH = ("en",)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    measure: str  # Its `Measure`, as `module:class`, which is imported only when it is used.
    parts: Mapping[str, str] | None = None  # Its columns and their labels, if it has several.
    languages: Sequence[str] = ()  # None listed means any.
    needs: Sequence[Need] = ()
    is_default: bool = False
    reads_tokens: bool = True  # If so, its signature names the tokenizer.
    lower_is_better: Sequence[str] = ()  # Of its columns.
    highest: float = 1  # The top of its scale, which starts at 0.

    @property
    def columns(self) -> Mapping[str, str]:
        return self.parts or {self.name: self.label}


_SPICE = (needs.coco_tools, needs.java, needs.corenlp)
_METRICS = (
    Metric(
        "bleu",
        "BLEU",
        "earmark.metrics.bleu:Bleu",
        parts={f"bleu_{order}": f"BLEU-{order}" for order in (1, 2, 3, 4)},
        is_default=True,
    ),
    Metric("rouge_l", "ROUGE-L", "earmark.metrics.rouge:Rouge", is_default=True),
    Metric(
        "cider_d",
        "CIDEr-D",
        "earmark.metrics.cider:Cider",
        needs=[needs.two_clips],
        is_default=True,
        highest=10,
    ),
    Metric(
        "meteor",
        "METEOR",
        "earmark.metrics.meteor:Meteor",
        languages=ENGLISH,
        needs=[needs.coco_tools, needs.java],
    ),
    Metric("spice", "SPICE", "earmark.metrics.spice:Spice", languages=ENGLISH, needs=_SPICE),
    Metric(
        "spider",
        "SPIDEr",
        "earmark.metrics.spice:Spider",
        languages=ENGLISH,
        needs=[needs.two_clips, *_SPICE],
        highest=5.5,
    ),
    Metric(
        "spider_fl",
        "SPIDEr-FL",
        "earmark.metrics.fense:SpiderFl",
        languages=ENGLISH,
        needs=[needs.two_clips, needs.aac_metrics, *_SPICE],
        highest=5.5,
    ),
    Metric(
        "fense",
        "FENSE",
        "earmark.metrics.fense:Fense",
        languages=ENGLISH,
        needs=[needs.aac_metrics],
    ),
    Metric(
        "semantic",
        "Semantic",
        "earmark.metrics.semantic:Semantic",
        is_default=True,
        reads_tokens=False,
    ),
    Metric(
        "support",
        "Support",
        "earmark.metrics.support:Support",
        parts={"support": "Support", "omissions": "Omissions"},
        is_default=True,
        reads_tokens=False,
        lower_is_better=["omissions"],
    ),
    Metric("judge", "Judge", "earmark.metrics.judge:Judge", reads_tokens=False),
    Metric("judge_audio", "Judge (audio)", "earmark.metrics.judge:AudioJudge", reads_tokens=False),
)
REGISTRY = {metric.name: metric for metric in _METRICS}

# The first of these columns that was computed ranks the systems. No other column ever does.
RANKING = (
    "semantic", "fense", "spider_fl", "spider", "cider_d", "spice", "meteor", "rouge_l", "bleu_4",
)  # fmt: skip
