"""Text for users, which code without Django marks and the pages translate."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

MAX_LISTED = 20  # Errors or warnings in one list.
Item = TypeVar("Item")


def phrase(text: str) -> str:
    """Returns `text` as it is; the page that shows it looks it up in the catalogues."""
    return text


class Message:
    """A warning, notice or reason, with its template and values apart so that it can be translated.

    `Message("%(name)s has no sound.", name=path.name)`. A value may be another `Message`.
    """

    def __init__(self, template: str, /, **details: object) -> None:
        self.template = template
        self.details = details

    def text(self, translate: Callable[[str], str] = str) -> str:
        return translate(self.template) % {
            key: value.text(translate) if isinstance(value, Message) else value
            for key, value in self.details.items()
        }

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text()!r})"


def shortened(problems: Iterable[Item], total: int | None = None) -> list[Item | Message]:
    """The first `MAX_LISTED`, and how many more there are. Give `total` if some are left out."""
    rest = iter(problems)
    first: list[Item | Message] = list(islice(rest, MAX_LISTED))
    more = sum(1 for _ in rest) if total is None else total - len(first)
    return [*first, Message("And %(count)s more.", count=f"{more:,}")] if more else first
