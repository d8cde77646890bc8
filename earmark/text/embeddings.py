"""Sentence embeddings, from a model given by its Hugging Face name or its folder."""

import functools
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from earmark.runtime.installation import explain_missing
from earmark.runtime.pretrained import load_pretrained, public_name

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH = 64


def configured_model() -> str:
    return os.environ.get("EARMARK_EMBEDDING_MODEL") or DEFAULT_MODEL


def embed(
    texts: Sequence[str], model: str = "", progress: Progress = no_progress
) -> NDArray[np.float32]:
    """One row of unit length for each text. Raises InputError if the model cannot be had."""
    progress("Loading the sentence model", 0, 1)
    encoder = load(model or configured_model())
    progress("Loading the sentence model", 1, 1)
    distinct = sorted(set(texts), key=lambda text: (len(text), text))  # Little padding.
    vectors: dict[str, NDArray[np.float32]] = {}
    for start in range(0, len(distinct), BATCH):
        batch = distinct[start : start + BATCH]
        rows = encoder.encode(
            batch, batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False
        )
        vectors.update(zip(batch, rows, strict=True))
        progress("Embedding sentences", len(vectors), len(distinct))
    return np.array([vectors[text] for text in texts], dtype=np.float32)


@functools.lru_cache(maxsize=1)
def load(model: str) -> "SentenceTransformer":
    # These take seconds and hundreds of megabytes, which only a job that embeds should pay.
    try:
        from sentence_transformers import SentenceTransformer
    except ModuleNotFoundError as error:
        raise explain_missing(error) or error from None
    from transformers.utils import logging

    from earmark.runtime.hardware import best_device

    logging.disable_progress_bar()
    try:
        encoder = SentenceTransformer(
            model, device=str(best_device()), model_kwargs={"use_safetensors": True}
        )
    except Exception as error:  # The hub, its HTTP client and the loaders share no base class.
        raise InputError(
            "The sentence model %(model)s could not be loaded. It downloads on first use; without "
            "a connection, set EARMARK_EMBEDDING_MODEL to a folder that holds it.",
            model=public_name(model),
        ) from error
    if network := encoder.transformers_model:  # Sentence Transformers drops the loading report.
        load_pretrained(type(network), network.name_or_path, unused="pooler.", use_safetensors=True)
    return encoder
