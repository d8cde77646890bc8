"""Names and shares, as people type them."""

import re
import unicodedata
from collections.abc import Collection
from fractions import Fraction

from earmark.errors import InputError

_SHARE = re.compile(r"(\d+/0*[1-9]\d*|\d+\.?\d*|\.\d+)(%?)")


def known_spelling(name: str, known: Collection[str]) -> str:
    """`name` as it is spelled among `known`, whatever its letter case; as it is if it is new."""
    if name in known:
        return name
    return next((other for other in known if other.casefold() == name.casefold()), name)


def parse_share(text: str) -> float:
    """Reads `1/3`, `0.25`, `0,25` or `25%`."""
    plain = "".join(unicodedata.normalize("NFKC", text[:40]).split())
    match = _SHARE.fullmatch(plain.replace(",", ".").replace("\u2044", "/"))
    if match and (share := Fraction(match[1]) / (100 if match[2] else 1)) <= 1:
        return float(share)
    raise InputError(
        "“%(text)s” is not a share from 0 to 1. Write it as 1/3, 0.25 or 25%%.", text=text[:40]
    )


def share_text(share: float) -> str:
    """A simple fraction where one is exact, and otherwise a decimal."""
    fraction = Fraction(share).limit_denominator(10)
    return str(fraction) if float(fraction) == share else f"{share:g}"
