"""A sequence that keeps its items in a temporary file, so that its length costs no memory."""

import marshal
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(Sequence[Item]):
    """Stores `rows` of plain values on disk. `load` builds an item from its row on each read."""

    def __init__(self, rows: Iterable[Any], load: Callable[[Any], Item]) -> None:
        self._load = load
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (It is closed with the spool.)
        weakref.finalize(self, self._file.close)
        self._starts = array("Q", [0])
        for row in rows:
            self._starts.append(self._starts[-1] + self._file.write(marshal.dumps(row)))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[Item]:
        return map(self._read, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return list(map(self._read, chosen)) if isinstance(chosen, range) else self._read(chosen)

    def _read(self, index: int) -> Item:
        self._file.seek(start := self._starts[index])
        return self._load(marshal.loads(self._file.read(self._starts[index + 1] - start)))
