"""Loads a Hugging Face model, and refuses one whose weights are not all there."""

from pathlib import Path
from typing import Any

from earmark.errors import InputError


def public_name(model: str) -> str:
    """The model's name for signatures and pages: of a folder, only the last part of its path."""
    return Path(model).name if Path(model).is_absolute() or Path(model).is_dir() else model


def load_pretrained(model_class: Any, source: str, *, unused: str = "", **options: Any) -> Any:
    """Calls `from_pretrained`, but raises for missing weights, which it would leave random.

    Weights whose names start with `unused` may be missing.
    """
    model, report = model_class.from_pretrained(source, output_loading_info=True, **options)
    missing = sorted(
        key for key in report["missing_keys"] if not (unused and key.startswith(unused))
    )
    if missing:
        raise InputError(
            "The model %(name)s lacks %(count)s of its weights, such as %(weight)s.",
            name=public_name(source),
            count=len(missing),
            weight=missing[0],
        )
    return model
