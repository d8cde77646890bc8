"""Loads a Hugging Face model, and refuses one whose weights are not all there."""

from pathlib import Path
from typing import Any

from ml.errors import InputError


def public_name(model: str) -> str:
    """What a signature or a page may call the model: a folder's path stays on the server."""
    return Path(model).name if Path(model).is_absolute() or Path(model).is_dir() else model


def load_pretrained(model_class: Any, source: str, *, unused: str = "", **options: Any) -> Any:
    """transformers itself fills missing weights with random numbers, and only logs that it did.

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
