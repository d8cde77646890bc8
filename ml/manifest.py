"""What a model's folder says about it: model.json and the model card. Imports no torch."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import yaml

from earmark.errors import InputError
from earmark.files.licences import Terms
from earmark.runtime.installation import VERSION
from earmark.tables import markdown_table

CARD = "README.md"

DESCRIPTIONS = {
    "gru": 'The GRU encoder-decoder of Wu, Dinkel and Yu, "Audio Caption: Listen and Tell" (2019).',
    "attention": "A Transformer decoder over a frozen pretrained audio encoder. The folder holds "
    "the part of that encoder which is used, and it stays under its makers' licence.",
}

FORMAT = 1
MANIFEST = "model.json"
WEIGHTS = "model.safetensors"
ENCODER = "encoder.safetensors"


@dataclass(frozen=True, slots=True)
class Provenance:
    model: str
    features: str
    language: str
    tokenizer: str
    seed: int
    epochs: int  # Planned.
    epochs_run: int
    epoch_kept: int
    clips: int
    captions: int
    held_out_clips: int
    data_digest: str
    split: str
    processor: str
    precision: str
    generated_data: bool = False


@dataclass(frozen=True, slots=True)
class CardScore:
    metric: str
    value: float
    split: str
    signature: str


def model_card(
    provenance: Provenance,
    scores: Sequence[CardScore] = (),
    terms: Terms = Terms(),  # noqa: B008 (frozen)
    version: str = VERSION,
) -> str:
    """`version` is that of the Earmark that trained the model."""
    front = {"tags": ["audio-captioning", "earmark"], **terms.front_matter}
    facts = [
        ("Earmark version", version),
        ("Language", provenance.language),
        ("Tokens", provenance.tokenizer),
        ("Features", provenance.features),
        ("Data digest", provenance.data_digest),
        ("Split", provenance.split),
        ("Clips", provenance.clips),
        ("Captions", provenance.captions),
        ("Clips held out to choose the epoch", provenance.held_out_clips),
        ("Seed", provenance.seed),
        ("Epochs planned", provenance.epochs),
        ("Epochs run", provenance.epochs_run),
        ("Epoch kept", provenance.epoch_kept),
        ("Processor", provenance.processor),
        ("Precision", provenance.precision),
    ]
    results = [(s.metric, f"{s.value:.4f}", s.split, s.signature) for s in scores]
    paragraphs = [
        f"---\n{yaml.safe_dump(front, default_flow_style=None, sort_keys=False)}---",
        "# An audio captioning model, trained with Earmark",
        DESCRIPTIONS[provenance.model],
        "```sh\nearmark caption THIS_FOLDER recording.wav --out captions.csv\n```",
        "## Training",
        markdown_table(("Setting", "Value"), facts),
        "It was trained on generated data." if provenance.generated_data else "",
        "## Scores",
        markdown_table(("Metric", "Value", "Split", "Signature"), results)
        if scores
        else "Not scored.",
        "## Limits",
        "The model knows only the words and sounds of its training data, and writes a fluent "
        "sentence for any other sound too. Check its captions before people rely on them.",
        "## Licence",
        terms.licence_of("the trained weights"),
        *terms.citation_section("An audio captioning model", f"Trained with Earmark {version}"),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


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
