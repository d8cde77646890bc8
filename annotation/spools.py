"""Keeps and sorts more rows than fit in memory. A row holds only built-in types."""

import heapq
import marshal
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

from earmark.progress import batched

BLOCK = 200  # Rows that are written and read as one.
ROWS_SORTED_AT_ONCE = 100_000
Item = TypeVar("Item")


class Spool(Sequence[Item]):
    """Stores `rows` in a temporary file. `load` builds an item from its row on each read."""

    def __init__(self, rows: Iterable[Any] = (), load: Callable[[Any], Item] | None = None) -> None:
        self._load = load
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (It is closed with the spool.)
        weakref.finalize(self, self._file.close)
        self._starts = [0]  # Of each block in the file, and of the next.
        self._last_block: list[Any] = []  # It stays in memory until it is full.
        for row in rows:
            self.append(row)

    def append(self, row: Any) -> None:
        self._last_block.append(row)
        if len(self._last_block) == BLOCK:
            self._file.seek(end := self._starts[-1])
            self._starts.append(end + self._file.write(marshal.dumps(self._last_block)))
            self._last_block.clear()

    def __len__(self) -> int:
        return BLOCK * (len(self._starts) - 1) + len(self._last_block)

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(map(self._read_block, range(len(self._starts))))

    def __getitem__(self, index: Any) -> Any:
        """Reads a whole block for each item, so iterate where you can."""
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        return self._read_block(chosen // BLOCK)[chosen % BLOCK]

    def _read_block(self, number: int) -> list[Item]:
        if number == len(self._starts) - 1:
            data = marshal.dumps(self._last_block)  # So that it reads as a copy, like the others.
        else:
            self._file.seek(start := self._starts[number])
            data = self._file.read(self._starts[number + 1] - start)
        rows = marshal.loads(data)
        return list(map(self._load, rows)) if self._load else rows


def sorted_by_key(pairs: Iterable[tuple[Any, Item]]) -> Iterator[Item]:
    """The values of (key, value) pairs, in the order of their keys: a stable merge sort on disk."""
    key = itemgetter(0)
    runs = [Spool[Any](sorted(run, key=key)) for run in batched(pairs, ROWS_SORTED_AT_ONCE)]
    return map(itemgetter(1), heapq.merge(*runs, key=key))
