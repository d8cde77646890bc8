"""Translation on this machine, by a Hugging Face model of the Marian, M2M100 or T5 family."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging

from earmark.errors import InputError
from earmark.progress import batched
from earmark.runtime.hardware import best_device
from earmark.runtime.pretrained import load_pretrained
from earmark.services.translation.translator import Language

BATCH = 16
MAX_TOKENS = 400  # These models have 512 positions, and a translation may outgrow its source.

# Marian models name their languages in two letters or in three.
_MARIAN_CODES = {
    "ara": "ar",
    "cmn_Hans": "zh",
    "deu": "de",
    "eng": "en",
    "fra": "fr",
    "ita": "it",
    "jpn": "ja",
    "kor": "ko",
    "por": "pt",
    "rus": "ru",
    "spa": "es",
    "zho": "zh",
}


class LocalModel:
    def __init__(self, source: str) -> None:
        """`source` is a name on the Hugging Face hub, or a folder."""
        self.name = Path(source).name
        if Path(source).is_absolute() and not Path(source).is_dir():
            raise InputError("There is no model folder %(model)s.", model=self.name)
        logging.disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(source)
            # OPUS-MT comes only in torch's own format, from which this reads nothing but tensors.
            model = load_pretrained(AutoModelForSeq2SeqLM, source, weights_only=True)
        except (OSError, ValueError, UnpicklingError) as error:
            raise InputError(
                "The translation model %(model)s cannot be loaded: %(reason)s",
                model=self.name,
                reason=str(error).partition("\n")[0].replace(source, self.name),
            ) from error
        self.model = model.to(best_device())

    def translate(
        self, texts: Sequence[str], source: Language, target: Language
    ) -> Iterator[dict[str, str]]:
        direction = self._options(source.code.partition("-")[0], target.code.partition("-")[0])
        if direction is None:
            raise InputError(
                "%(model)s does not translate from %(source)s to %(target)s.",
                model=self.name,
                source=source.code,
                target=target.code,
            )
        prefix, options = direction
        lengths = {text: len(self.tokenizer.tokenize(text)) for text in texts}
        if too_long := [text for text in texts if lengths[text] > MAX_TOKENS]:
            yield dict.fromkeys(too_long, "")
        # Texts of like length share a batch, so that little of it is padding.
        ordered = sorted(
            (text for text in texts if lengths[text] <= MAX_TOKENS), key=lengths.__getitem__
        )
        for batch in batched(ordered, BATCH):
            inputs = self.tokenizer([prefix + t for t in batch], padding=True, return_tensors="pt")
            output = self.model.generate(
                **inputs.to(self.model.device),
                **options,
                do_sample=False,
                max_length=min(3 * lengths[batch[-1]] + 16, 512),
            )
            translations = self.tokenizer.batch_decode(output, skip_special_tokens=True)
            yield dict(zip(batch, translations, strict=True))

    def _options(self, source: str, target: str) -> tuple[str, dict[str, Any]] | None:
        """The prefix and generation options for this language pair, or None if unsupported."""
        tokenizer, config = self.tokenizer, self.model.config
        if config.model_type == "t5":
            tasks = getattr(config, "task_specific_params", None) or {}
            task = tasks.get(f"translation_{source}_to_{target}")
            return (task["prefix"], {}) if task else None
        if config.model_type == "marian":
            prefix = _marian_prefix(tokenizer, source, target)
            return None if prefix is None else (prefix, {})
        if config.model_type == "m2m_100" and hasattr(tokenizer, "get_lang_id"):
            if not {source, target} <= tokenizer.lang_code_to_id.keys():
                return None
            tokenizer.src_lang = source
            return "", {"forced_bos_token_id": tokenizer.get_lang_id(target)}
        raise InputError(
            "%(model)s is not a Marian (OPUS-MT), M2M100 or T5 model.", model=self.name
        )


def _marian_prefix(tokenizer: Any, source: str, target: str) -> str | None:
    for declared, wanted in [(tokenizer.source_lang, source), (tokenizer.target_lang, target)]:
        code = _MARIAN_CODES.get(declared, declared or "")
        if len(code) == 2 and code != wanted:  # Longer codes may stand for a family of languages.
            return None
    # A model with several targets is told which one by a token such as >>cmn_Hans<<.
    choices = [token for token in tokenizer.get_vocab() if token[:2] + token[-2:] == ">><<"]
    for token in choices:
        if _MARIAN_CODES.get(token[2:-2], token[2:-2]) == target:
            return f"{token} "
    return None if choices else ""
