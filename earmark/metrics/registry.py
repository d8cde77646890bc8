"""Every metric, with its columns, its languages and what it needs. Imports nothing heavy.

To add one, write a module with a `Measure`, and list it in `REGISTRY`.
"""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from earmark.errors import InputError
from earmark.metrics.sentences import ORDERS, References
from earmark.runtime.installation import install_command, python_command
from earmark.text.tokens import is_latin

ENGLISH = ("en",)
VERSION = 2  # Part of every signature. Raise it with any change that moves a score.


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    measure: str  # Its `Measure`, as `module:class` in this package. Imported when it is used.
    parts: Mapping[str, str] | None = None  # Its columns and their labels, if it has several.
    languages: Sequence[str] = ()  # None listed means any.
    needs: Sequence[Callable[[], None]] = ()  # Each raises an error that says what to install.
    is_default: bool = False
    reads_tokens: bool = True  # If so, its signature names the tokenizer.
    reads_references: bool = True
    reads_events: bool = False
    uses_idf: bool = False  # If so, a clip's score depends on the other clips' references.
    lower_is_better: Sequence[str] = ()  # Of its columns.
    highest: float = 1  # The top of its scale, which starts at 0.

    @property
    def columns(self) -> Mapping[str, str]:
        return self.parts or {self.name: self.label}

    def check(self, references: Sequence[References], language: str) -> None:
        """Raises an `InputError` that says why, if it cannot score against these clips' references.

        Where the language is not known, captions in Latin letters are taken to be English.
        """
        if self.reads_events and not any(each.events for clip in references for each in clip):
            raise InputError("It needs references that have events with times.")
        if self.languages:
            texts = [each.text for clip in references for each in clip]
            if (language or "en" * is_latin(texts)).partition("-")[0] not in self.languages:
                raise InputError(
                    "It is defined only for captions in: %(languages)s.",
                    languages=", ".join(self.languages),
                )
        if self.uses_idf and len({frozenset(e.tokens for e in clip) for clip in references}) < 2:
            raise InputError(
                "CIDEr-D weighs words by how few clips have them, so it needs at least two clips "
                "with different references."
            )
        for need in self.needs:
            need()


def _coco_tools() -> None:
    _require_extra("pycocoevalcap", "metrics")


def _aac_metrics() -> None:
    _require_extra("aac_metrics", "fense")


def _java() -> None:
    if not shutil.which("java"):
        raise InputError(
            "Java is not on the PATH. Install version 11, as with “conda install openjdk=11”."
        )


def _corenlp() -> None:
    if not coco_file("spice/lib/stanford-corenlp-3.6.0-models.jar").exists():
        raise InputError(
            "Stanford CoreNLP has not been downloaded. Run “%(command)s”.",
            command=python_command("-m", "pycocoevalcap.spice.get_stanford_models"),
        )


def coco_file(name: str) -> Path:
    """The path of a file that comes with pycocoevalcap."""
    import pycocoevalcap

    return Path(next(iter(pycocoevalcap.__path__)), name)


def _require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            "%(package)s is not installed. In Earmark's folder, run “%(command)s”.",
            package=module.replace("_", "-"),
            command=install_command(extra),
        )


_SPICE = (_coco_tools, _java, _corenlp)
_METRICS = (
    Metric(
        "bleu",
        "BLEU",
        "bleu:Bleu",
        parts={f"bleu_{order}": f"BLEU-{order}" for order in ORDERS},
        is_default=True,
    ),
    Metric("rouge_l", "ROUGE-L", "rouge:Rouge", is_default=True),
    Metric("cider_d", "CIDEr-D", "cider:Cider", is_default=True, uses_idf=True, highest=10),
    Metric("meteor", "METEOR", "meteor:Meteor", languages=ENGLISH, needs=[_coco_tools, _java]),
    Metric("spice", "SPICE", "spice:Spice", languages=ENGLISH, needs=_SPICE),
    Metric(
        "spider",
        "SPIDEr",
        "spice:Spider",
        languages=ENGLISH,
        needs=_SPICE,
        uses_idf=True,
        highest=5.5,
    ),
    Metric(
        "spider_fl",
        "SPIDEr-FL",
        "fense:SpiderFl",
        languages=ENGLISH,
        needs=[_aac_metrics, *_SPICE],
        uses_idf=True,
        highest=5.5,
    ),
    Metric("fense", "FENSE", "fense:Fense", languages=ENGLISH, needs=[_aac_metrics]),
    Metric("semantic", "Semantic", "semantic:Semantic", is_default=True, reads_tokens=False),
    Metric(
        "support",
        "Support",
        "support:Support",
        parts={"support": "Support", "omissions": "Omissions"},
        is_default=True,
        reads_tokens=False,
        lower_is_better=["omissions"],
    ),
    Metric("judge", "Judge", "judge:Judge", reads_tokens=False),
    Metric(
        "judge_audio",
        "Judge (audio)",
        "judge:AudioJudge",
        reads_tokens=False,
        reads_references=False,
    ),
    Metric("event_f1", "Event F1", "timed:EventF1", reads_tokens=False, reads_events=True),
    Metric("segment_f1", "Segment F1", "timed:SegmentF1", reads_tokens=False, reads_events=True),
    Metric("overlap_f1", "Overlap F1", "timed:OverlapF1", reads_tokens=False, reads_events=True),
)
REGISTRY = {metric.name: metric for metric in _METRICS}

# The first of these columns that was computed ranks the systems. No other column ever does.
RANKING = (
    "overlap_f1", "event_f1", "segment_f1",
    "semantic", "fense", "spider_fl", "spider", "cider_d", "spice", "meteor", "rouge_l", "bleu_4",
)  # fmt: skip


# Each metric's name, and the columns of scores that it produces.
METRICS = {name: tuple(metric.columns) for name, metric in REGISTRY.items()}
WORD_METRICS = ("bleu", "rouge_l", "cider_d")  # These need no model and no other program.
TIMED_METRICS = tuple(name for name, metric in REGISTRY.items() if metric.reads_events)
MATCHES = ("exact", "words", "semantic")  # The ways in which the sentences of events can match.
LABELS = {name: label for metric in REGISTRY.values() for name, label in metric.columns.items()}
HIGHEST = {column: metric.highest for metric in REGISTRY.values() for column in metric.columns}
# Typical or padded captions can raise the other metrics, but not this one. No system is called
# best against it.
CROSS_CHECK = "cider_d"
LOWER_MARK = "↓"  # Ends the label of a column in which lower is better.
_LOWER = {column for metric in REGISTRY.values() for column in metric.lower_is_better}


def parse_metrics(text: str) -> list[str]:
    """The metrics named in a text such as "BLEU, rouge-l", in the usual order."""
    names = text.lower().replace("-", "_").replace(",", " ").split()
    if not names or not METRICS.keys() >= set(names):
        raise InputError(
            "“%(text)s” is not a list of metrics. Choose from %(known)s.",
            text=text,
            known=", ".join(METRICS),
        )
    return [name for name in METRICS if name in names]


def default_metrics() -> list[str]:
    defaults = ",".join(name for name, metric in REGISTRY.items() if metric.is_default)
    return parse_metrics(os.environ.get("EARMARK_METRICS") or defaults)


def without_references(metrics: Iterable[str]) -> list[str]:
    """Those of the metrics that need no references."""
    return [name for name in metrics if not REGISTRY[name].reads_references]


def are_all_timed(metrics: Collection[str]) -> bool:
    """Whether these metrics, or columns, read only events, and so no caption of a whole clip."""
    return bool(metrics) and all(name in TIMED_METRICS for name in metrics)


def label_of(column: str) -> str:
    """A column's title. One that came with a system's file is its own title."""
    return f"{LABELS[column]} {LOWER_MARK}" if column in _LOWER else LABELS.get(column, column)


def is_lower_better(column: str) -> bool:
    return label_of(column).endswith(LOWER_MARK)


def headline(columns: Iterable[str]) -> str:
    """The column that ranks systems: of those at hand, the one that agrees best with people."""
    present = set(columns)
    return next((column for column in RANKING if column in present), "")
