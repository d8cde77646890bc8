"""Marks text for translation in code that runs without Django."""


def phrase(text: str) -> str:
    """Returns `text` as it is; the page that shows it looks it up in the catalogues."""
    return text
