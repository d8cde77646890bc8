"""The result of comparing systems, as plain values that can be stored as JSON."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from earmark.files.rating_records import MACHINE_REFERENCES
from earmark.messages import Message
from earmark.metrics.registry import LABELS, TIMED_METRICS, VERSION, headline, is_lower_better
from earmark.metrics.support import WordCount

RowKind = Literal["human", "system", "deaf", "shuffled", "untimed"]
HUMAN, DEAF = "human", "deaf"
SIGNIFICANCE = 0.05
RESAMPLES = 2000
PERMUTATIONS = 10_000
FEW_RECORDINGS = 50  # With fewer, intervals come from a t distribution.
TIE = 0.0005  # A smaller difference prints as 0.000, and COCO's smoothing alone can make one.
LENGTH_RATIO = 1.5  # Captions this many times as long as the references, or as short, stand out.
FORMAT = 1  # Of `ScoringResult.as_stored`.


def system_key(name: str) -> str:
    return f"system:{name}"


def shuffled_key(name: str) -> str:
    return f"shuffled:{name}"


def untimed_key(name: str) -> str:
    """Of the control that has the system's sentences, with their times ignored."""
    return f"untimed:{name}"


def is_far_in_length(length: float, reference_length: float) -> bool:
    return length > 0 and not 1 / LENGTH_RATIO < length / reference_length < LENGTH_RATIO


class Reason(NamedTuple):
    """Why a figure is undefined: a `Message` in the form in which it is stored as JSON."""

    template: str
    details: dict[str, Any]

    @classmethod
    def of(cls, message: Message) -> "Reason":
        return cls(message.template, message.details)

    def text(self, translate: Callable[[str], str] = str) -> str:
        return Message(self.template, **self.details).text(translate)


@dataclass(frozen=True)
class Repetition:
    sentences: int
    distinct_sentences: int
    distinct_words: int
    mean_tokens: float
    empty: int
    top_10_shared: float | None  # With the references; None for the references themselves.
    top_30_shared: float | None

    @property
    def non_empty(self) -> int:
        return self.sentences - self.empty

    @property
    def length(self) -> float:
        """The mean number of tokens in the captions that are not empty."""
        return self.mean_tokens * self.sentences / max(self.non_empty, 1)


@dataclass(frozen=True)
class ScoreRow:
    """The scores of one system, of the human references, or of a control."""

    key: str
    kind: RowKind
    # The system's, also for its controls. The deaf row has BLEU's sentence, and the human
    # row `MACHINE_REFERENCES` if a machine wrote any of them.
    name: str
    clips: int
    scores: dict[str, float]  # Without the columns in which it has none.
    intervals: dict[str, list[float]]  # Empty with a single clip.
    repetition: Repetition
    copies: int = 0  # How many of a system's captions equal one of their clip's references.
    # People's scores at this system's length, if that is far from theirs.
    length_control: dict[str, float] = field(default_factory=dict)
    # Likewise, the system's scores with its captions cut to the length of people's.
    shortened: dict[str, float] = field(default_factory=dict)
    # A system's commonest `unsupported` and `omitted` words, if `support` was computed.
    commonest: dict[str, list[WordCount]] = field(default_factory=dict)
    is_in_other_script: bool = False  # Than the references, so in another language.
    without_events: int = 0  # Of a system's captions that are not empty, if events were scored.
    rightly_empty: int = 0  # Of its empty captions, those of clips that have no events.


@dataclass(frozen=True)
class Gap:
    """A paired test of the row `first` minus the row `second`, on one column."""

    first: str
    second: str
    column: str
    difference: float
    interval: list[float]
    p: float  # Between two systems, corrected for the number of pairs by Holm's method.

    @property
    def is_clear(self) -> bool:
        return self.p < SIGNIFICANCE and abs(self.difference) >= TIE


@dataclass(frozen=True)
class ScoringResult:
    protocol: str
    tokenizer: str
    signature: str
    signatures: dict[str, str]
    columns: list[str]
    undefined: dict[str, Reason]
    clips: list[str]
    left_out: int  # Clips with too few references for the protocol.
    references: int
    deaf_sentences: dict[str, str]  # By column: `semantic` has one of its own.
    rows: list[ScoreRow]
    gaps: list[Gap]  # Between systems also on `CROSS_CHECK`, even if that is no column.
    # By row and column, in the order of `clips`. None where the human row leaves a clip out.
    per_clip: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)
    # By a system's row and the note's name, in the same order. See `Measure.notes`.
    notes: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    recordings: int = 0  # That the clips were cut from. Version 1 did not count them.
    # How many clips a column counts, if systems lack scores in it for some.
    column_clips: dict[str, int] = field(default_factory=dict)
    # The columns with so few recordings that their intervals, or tests, use a t distribution.
    t_intervals: list[str] = field(default_factory=list)
    t_tests: list[str] = field(default_factory=list)
    withheld: int = 0  # A project's clips that count for no system, since they are or were private.
    is_deaf_from_references: bool = False  # Otherwise it is from training captions.

    def as_stored(self) -> dict[str, Any]:
        """JSON, without the values for each clip, which are large and seldom read."""
        return {"format": FORMAT, **asdict(replace(self, per_clip={}, notes={}))}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "ScoringResult":
        fields = {name: value for name, value in stored.items() if name != "format"}
        fields["undefined"] = {name: Reason(*why) for name, why in stored["undefined"].items()}
        fields["gaps"] = [Gap(**gap) for gap in stored["gaps"]]
        fields["rows"] = [
            ScoreRow(**row | {"repetition": Repetition(**row["repetition"])})
            for row in stored["rows"]
        ]
        return cls(**fields)

    @property
    def is_outdated(self) -> bool:
        """Whether an earlier version of the metrics computed it."""
        return not self.signature.endswith(f"|version:{VERSION}")

    @property
    def is_by_recording(self) -> bool:
        """Whether clips were resampled in groups. The pieces of a single recording are not."""
        return 1 < self.recordings < len(self.clips)

    @property
    def human(self) -> ScoreRow:
        """The references' row. Only a result with `references` has one."""
        return self.rows[0]

    def with_machine_references(self) -> "ScoringResult":
        rows = [replace(self.human, name=MACHINE_REFERENCES), *self.rows[1:]]
        return replace(self, rows=rows)

    @property
    def headline(self) -> str:
        """The column that ranks. Without references, that is any metric of Earmark's own."""
        own = (column for column in self.columns if column in LABELS and not self.references)
        return headline(self.columns) or next(own, "")

    @property
    def is_timed(self) -> bool:
        """Whether systems are ranked by their events."""
        return self.headline in TIMED_METRICS

    @property
    def leading_column(self) -> str:
        """The column to show first: the one that ranks, or else any."""
        return self.headline or next(iter(self.columns), "")

    @property
    def systems(self) -> list[ScoreRow]:
        """The systems' rows, the best first."""
        systems = [row for row in self.rows if row.kind == "system"]
        return sorted(systems, key=lambda row: -row.scores.get(self.headline, 0))

    def row(self, key: str) -> ScoreRow | None:
        return next((row for row in self.rows if row.key == key), None)

    def scores_of(self, row: ScoreRow) -> dict[str, float | None]:
        """The row's score in every column that was asked for, with None where it has none."""
        return {column: row.scores.get(column) for column in [*self.columns, *self.undefined]}

    def gap(self, first: str, second: str, column: str) -> Gap | None:
        for gap in self.gaps:
            if gap.column == column and (gap.first, gap.second) == (first, second):
                return gap
            if gap.column == column and (gap.second, gap.first) == (first, second):
                low, high = gap.interval
                return Gap(first, second, column, -gap.difference, [-high, -low], gap.p)
        return None

    def beats(self, first: str, second: str, column: str) -> bool:
        """Whether the row `first` is clearly better than the row `second`."""
        gap = self.gap(first, second, column)
        return bool(gap and gap.is_clear and (gap.difference < 0) == is_lower_better(column))
