"""Answers from captioners and judges, what they cost, and the cache that keeps them."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from earmark.errors import InputError
from earmark.runtime.folders import cache_file, cache_folder

Item = TypeVar("Item")
Answers = Generator[tuple[Item, "Answer"], None, None]

TRIAL_CLIPS = 5


@dataclass(frozen=True)
class Answer:
    """Either a text, or the error that says why there is none."""

    text: str = ""
    error: InputError | None = None
    words: list[str] | None = None  # The tokens that a model trained here generated.
    events: list[dict[str, Any]] = field(default_factory=list)  # Of a `TimedCaptioner`, as JSON.
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0
    model: str = ""  # As the service named it.
    date: str = field(default_factory=lambda: datetime.now(UTC).date().isoformat())
    is_final: bool = True  # False for a failure that cost nothing, and may not happen again.
    is_cached: bool = False
    removed: list[str] | None = None  # What `clean_reply` took off; None until it is cleaned.

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"error": self.error and error_as_json(self.error)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Answer":
        return replace(cls(**stored), error=error_from_json(stored["error"]))


def error_as_json(error: InputError) -> list[Any]:
    """The template and its values, so that each reader gets the message in their language."""
    return [error.template, {key: storable(str(value)) for key, value in error.details.items()}]


def error_from_json(stored: list[Any] | None) -> InputError | None:
    return InputError(stored[0], **stored[1]) if stored else None


def storable(text: str) -> str:
    """The text without null characters and lone surrogates, which PostgreSQL refuses."""
    return text.replace("\0", "").encode(errors="replace").decode()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class AnswerCache:
    """Keeps answers as files in the data folder, so that it needs no database."""

    def __init__(self) -> None:
        self.folder = cache_folder("answers")

    def get(self, key: str) -> Answer | None:
        try:
            return Answer.from_json(json.loads(self._path(key).read_bytes()))
        except (FileNotFoundError, ValueError):  # Deleted, or cut short by a power cut.
            return None

    def put(self, key: str, answer: Answer) -> None:
        with cache_file(self._path(key)) as file:
            file.write(json.dumps(answer.as_json()).encode())

    def delete(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def has_any(self, prefix: str) -> bool:
        """Whether it has an answer whose key starts with `prefix`."""
        return any(self._paths(prefix))

    def delete_all(self, prefix: str) -> None:
        for path in list(self._paths(prefix)):
            path.unlink(missing_ok=True)

    def _paths(self, prefix: str) -> Iterator[Path]:
        return (self.folder / prefix[:2]).glob(f"{prefix}*.json")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"


class MemoryCache(dict[str, Answer]):
    """Keeps answers for as long as this object lives."""

    put = dict.__setitem__


def with_cache(
    ask: Callable[[Iterable[Item]], Answers[Item]],
    items: Iterable[Item],
    key_of: Callable[[Item], str],
    cache: AnswerCache | MemoryCache,
    retry_failed: bool = False,
) -> Answers[Item]:
    """Each item with its answer, in any order. `ask` gets one item for each key not yet kept."""
    known: deque[tuple[Item, Answer]] = deque()
    waiting: dict[str, list[Item]] = {}

    def lookup(key: str) -> Answer | None:
        kept = cache.get(key)
        return replace(kept, is_cached=True) if kept and not (retry_failed and kept.error) else None

    def unanswered(rest: Iterable[Item]) -> Iterator[Item]:
        for item in rest:
            key = key_of(item)
            if key in waiting:
                waiting[key].append(item)
            elif kept := lookup(key):
                known.append((item, kept))
            else:
                waiting[key] = []
                yield item

    # A resumed run begins with many known items, which need not wait for the first new answer.
    rest = iter(items)
    for first in rest:
        if not (kept := lookup(key_of(first))):
            break
        yield first, kept
    else:
        return
    with closing(ask(unanswered(chain([first], rest)))) as answers:
        for item, answer in answers:
            key = key_of(item)
            if answer.is_final:
                cache.put(key, answer)
            known.append((item, answer))
            known.extend((twin, replace(answer, is_cached=True)) for twin in waiting.pop(key))
            while known:
                yield known.popleft()
    yield from known


@dataclass
class Usage:
    clips: int = 0
    failed: int = 0
    cached: int = 0
    input_tokens: int | None = None  # None unless the captioner counts them.
    output_tokens: int | None = None
    seconds: float = 0
    slowest: float = 0
    dates: list[str] = field(default_factory=list)  # On which captions were written, in order.
    models: list[str] = field(default_factory=list)  # As the service named them.
    removed: dict[str, int] = field(default_factory=dict)  # Answers with each kind of wrapping.

    def add(self, answer: Answer) -> None:
        self.clips += 1
        self.failed += bool(answer.error)
        self.cached += answer.is_cached
        self.seconds += answer.seconds
        self.slowest = max(self.slowest, answer.seconds)
        self.input_tokens = _sum(self.input_tokens, answer.input_tokens)
        self.output_tokens = _sum(self.output_tokens, answer.output_tokens)
        for wrapping in answer.removed or ():
            self.removed[wrapping] = self.removed.get(wrapping, 0) + 1
        if answer.text:
            self.dates = sorted({*self.dates, answer.date})
            self.models = sorted({*self.models, answer.model} - {""})

    def __str__(self) -> str:
        """A summary for commands."""
        counts = f"Captions: {self.clips - self.failed:,} of {self.clips:,}."
        cached = f" Answered before: {self.cached:,}." if self.cached else ""
        cost = f"{self.seconds / max(1, self.clips):.2f} s"
        if self.input_tokens:
            each = self.estimate(1, parallel=1)
            cost += f", {each['input_tokens']} input and {each['output_tokens']} output tokens"
        kinds = ", ".join(f"{wrapping} ({count:,})" for wrapping, count in self.removed.items())
        removed = f" Removed from the answers: {kinds}." if kinds else ""
        return f"{counts}{cached} On average, each took {cost}.{removed}"

    def estimate(self, clips: int, parallel: int) -> dict[str, float | None]:
        """What so many clips would take, if they are like these."""
        factor = clips / max(1, self.clips)
        # The slowest answer counts once, since it may include the loading of a model.
        pace = (self.seconds - self.slowest) / max(1, self.clips - 1)
        return {
            "clips": clips,
            "input_tokens": self.input_tokens and round(self.input_tokens * factor),
            "output_tokens": self.output_tokens and round(self.output_tokens * factor),
            "seconds": self.slowest + pace * (clips - 1) / parallel,
        }


def _sum(total: int | None, count: int | None) -> int | None:
    return total if count is None else (total or 0) + count
