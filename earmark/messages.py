"""Text for users, which code without Django marks and the pages translate."""

from collections.abc import Callable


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
