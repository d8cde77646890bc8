"""What a kind of study has to give. Sampling, slots, blinding and the pages are shared.

An answer has a value for each caption of a sheet, by the caption's id. Only the kind knows what
form the values have.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

from django.utils.text import slugify
from django.utils.translation import gettext as _

from earmark import charts
from earmark.errors import InputError
from earmark.statistics.results.figures import Wording
from evaluation.models import Item, Sheet, Study
from evaluation.models.studies import Criterion, Texts
from evaluation.studies.ordering import balanced_order
from projects.languages import localized

MAX_CRITERIA = 5
MAX_SCORE = 10
MAX_TEXT = 300


class Preset(NamedTuple):
    title: str
    criteria: list[Criterion]


def both(english: str, chinese: str) -> Texts:
    return {"en": english, "zh": chinese}


def criterion(
    name: Texts, question: Texts, labels: Sequence[Texts] = (), lowest: int = 1
) -> Criterion:
    key = slugify(name.get("en", ""))
    return Criterion(key=key, name=name, question=question, lowest=lowest, labels=list(labels))


def scores_of(criterion: Criterion) -> range:
    return range(criterion["lowest"], criterion["lowest"] + len(criterion["labels"]))


def title_of(criterion: Criterion) -> str:
    return localized(criterion["name"]) or criterion["key"]


class Rated(NamedTuple):
    """One caption of a submitted sheet."""

    item: Item
    value: Any
    position: int  # From 1 at the top.

    @property
    def columns(self) -> dict[str, Any]:
        """The columns that name the caption in an export."""
        item = self.item
        names = {"system": item.system, "caption": item.text, "item": item.pk}
        return names | {"position": self.position, "events": self.events_cell}

    @property
    def events_cell(self) -> str:
        return json.dumps(self.item.events, ensure_ascii=False, sort_keys=True)


class AnsweredSheet(NamedTuple):
    """A submitted sheet that counts, without its decoy."""

    clip: str
    evaluator: str  # A pseudonym.
    seconds: float
    captions: list[Rated]  # In the order shown.
    source: str = ""  # The clip's.
    is_automatic: bool = False  # A tie of identical captions, which the evaluator never saw.

    @property
    def by_item(self) -> list[Rated]:
        return sorted(self.captions, key=lambda rated: rated.item.pk)


@dataclass
class Figure:
    """A chart that is drawn only when its SVG is asked for."""

    draw: Callable[[], str]
    description: str

    @cached_property
    def svg(self) -> str:
        return self.draw()


def intervals_figure(
    rows: Iterable[tuple[Any, ...]], label: str, limits: tuple[float | None, float | None]
) -> Figure:
    """A chart of `rows`, each of which starts with a system's label, a figure and its interval."""
    intervals = [charts.Interval(*row[:3]) for row in rows]
    draw = partial(charts.intervals, intervals, label, 4.8, limits)
    return Figure(draw, _("Each system's figure with its 95% interval, as in the table."))


class StudyKind(ABC):
    name: ClassVar[str]  # Also that of its script and of its template.
    title: ClassVar[str]
    summary: ClassVar[str]
    invitation: ClassVar[str]  # The sentence that a listener reads first, with %(count)s sheets.
    presets: ClassVar[Mapping[str, Preset]]  # The first is the default.
    has_scales: ClassVar[bool] = False
    lists_sounds: ClassVar[bool] = False  # Whether its sheets offer what the clip's raters heard.
    references_shown: ClassVar[int] = 1  # What the form suggests.
    references_hint: ClassVar[str] = ""
    columns: ClassVar[tuple[str, ...]]  # Of its export: the keys of `rows`, and the shared ones.
    timed_columns: ClassVar[tuple[str, ...]] = ("events",)  # Those that a timed study adds.

    # For the planner, until it is based on an earlier study.
    difference_label: ClassVar[str]
    largest_difference: ClassVar[float] = MAX_SCORE
    assumed_difference: ClassVar[float]
    assumed_seconds: ClassVar[int]

    # Its sheet.

    def completed(self, criteria: Sequence[Criterion]) -> list[Criterion]:
        """The criteria, each with a key. What a single one lacks comes from the first preset."""
        defaults = next(iter(self.presets.values())).criteria
        if not criteria:
            return list(defaults)
        if len(criteria) == 1:
            question = criteria[0]["question"] or defaults[0]["question"]
            labels = criteria[0]["labels"] or defaults[0]["labels"]
            return [criteria[0] | {"question": question, "labels": labels}]
        return [
            each
            | {"key": each["key"] or slugify(localized(each["name"]), True) or f"criterion-{n}"}
            for n, each in enumerate(criteria, start=1)
        ]

    def check_criteria(self, criteria: Sequence[Criterion]) -> None:
        if len(criteria) != 1 or criteria[0]["labels"] or not localized(criteria[0]["question"]):
            raise InputError("This kind of study asks one question, and has no scale.")

    def check(self, study: Study, systems: int) -> None:
        """Refuses a design that cannot work."""
        self.check_criteria(study.criteria)
        if study.each_score_once:
            raise InputError("Only a study with a scale can use each score once.")

    def arrange(self, study: Study, sheet: Sheet, items: Sequence[Item]) -> list[Item]:
        """The clip's captions that a new sheet shows, from the top."""
        position = sheet.study_clip.position
        return balanced_order(items, clip=position, slot=sheet.slot or 0, seed=study.seed)

    def tie_value(self, study: Study, items: Sequence[Item]) -> Any:
        """The value of each caption of a sheet whose answer is known without asking; else None."""
        return None

    def is_adaptive(self, study: Study) -> bool:
        """Whether `arrange` reads the latest analysis, which then has to be kept up to date."""
        return False

    def changes_draws(self, result: Any) -> bool:
        """Whether, by this result, `arrange` draws some captions less often than others."""
        return False

    def content(
        self, study: Study, texts: Mapping[str, str], sounds: Sequence[str] = ()
    ) -> dict[str, Any]:
        """What its script needs beside the criteria. `texts` are the captions as shown, by id."""
        return {"captions": [{"id": key, "text": text} for key, text in texts.items()]}

    @abstractmethod
    def clean(
        self, study: Study, texts: Mapping[str, str], scores: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The answer as it is stored. Raises `InputError` if it is incomplete or invalid."""

    # Its practice sheets.

    def sheet_size(self, study: Study) -> int | None:
        """How many captions a sheet must have, if that is fixed."""
        return None

    @abstractmethod
    def describe(self, study: Study, text: str, value: Any) -> str:
        """The value of the caption `text`, in words."""

    # Its hidden checks.

    @abstractmethod
    def passes_decoy(self, study: Study, decoy: Any, others: Sequence[Any]) -> bool:
        """Whether the value that the decoy got shows that the evaluator noticed it."""

    @abstractmethod
    def agrees(self, study: Study, first: Mapping[Any, Any], again: Mapping[Any, Any]) -> bool:
        """Whether two answers for the same captions are close enough to pass a repeat."""

    # Its analysis and export.

    @abstractmethod
    def records(self, study: Study, answer: AnsweredSheet) -> Iterator[Any]:
        """The answer as records of `earmark.files.rating_records`."""

    @abstractmethod
    def unanswered(self, study: Study, clip: str, items: Sequence[Item]) -> Iterator[Any]:
        """The records, without values, of a sheet that was planned and is missing."""

    @abstractmethod
    def rows(self, study: Study, answer: AnsweredSheet) -> Iterator[dict[str, Any]]:
        """The answer in the columns from which `earmark agreement` reads the same records."""

    def scales(self, study: Study) -> dict[str, range]:
        """The possible scores, by the criterion of its records."""
        return {}

    # Its results.

    @abstractmethod
    def design(self, study: Study) -> str:
        """What evaluators did, for the methods paragraph."""

    @abstractmethod
    def figures(self, study: Study, result: Any, wording: Wording) -> list[Figure]:
        """Charts of the result's first table."""

    def caption_scores(self, study: Study, answer: AnsweredSheet) -> Iterator[tuple[Item, float]]:
        """A score for each caption, if the kind has one, to plot against the metrics."""
        return iter(())

    def examples(self, study: Study, answers: Iterator[AnsweredSheet]) -> list[dict[str, Any]]:
        """Answers to read, as JSON. They are stored with the analysis, for its template."""
        return []
