"""Real data that other people made. It is read where it lies, beside the checkout."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("EARMARK_SHARED") or Path(__file__).parents[2] / "shared")


def shared(relative, folder="data"):
    """The path of a file or folder under shared/data; skips the test where it is absent."""
    path = SHARED / folder / relative
    if not path.exists():
        pytest.skip(f"needs the real data at {path}")
    return path
