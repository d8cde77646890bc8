"""Reads and validates model.json, without torch."""

import json
from dataclasses import astuple
from pathlib import Path
from typing import Any

from ml.captioners.card import Provenance
from ml.errors import InputError

FORMAT = 1
MANIFEST = "model.json"
WEIGHTS = "model.safetensors"
ENCODER = "encoder.safetensors"


def read_manifest(folder: Path) -> tuple[dict[str, Any], Provenance]:
    if not (folder / MANIFEST).is_file():
        raise InputError("%(name)s is not an Earmark model: it has no model.json.", name=folder)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError("This model was made by a newer release. Upgrade Earmark to use it.")
        provenance = Provenance(**manifest["provenance"])
        for field, kind in Provenance.__annotations__.items():
            if not isinstance(getattr(provenance, field), kind):
                raise TypeError(f"{field} is not {kind.__name__}")
        if not all(isinstance(word, str) for word in manifest["vocabulary"]):
            raise TypeError("the vocabulary is not text")
        texts = "".join([*manifest["vocabulary"], *map(str, astuple(provenance))])
        if b"\0" in texts.encode():  # PostgreSQL stores neither this nor what UTF-8 cannot encode.
            raise ValueError("it holds a null character")
        if provenance.model != manifest["model"]:
            raise ValueError("it names two kinds of model")
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(error) from error
    return manifest, provenance


def damaged(error: Exception) -> InputError:
    cause = f"no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
    return InputError("The model's files are damaged: %(cause)s", cause=cause[:300])
