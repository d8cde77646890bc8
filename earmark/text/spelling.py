"""Names of scenes and splits are the same whatever their letter case."""

from collections.abc import Collection


def known_spelling(name: str, known: Collection[str]) -> str:
    """`name` as it is spelled among `known`, or as it is if it is new."""
    if name in known:
        return name
    return next((other for other in known if other.casefold() == name.casefold()), name)
