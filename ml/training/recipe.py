"""A run's hyperparameters. The web process imports this, so it does not import torch."""

from dataclasses import dataclass

from earmark.errors import InputError

MODELS = ("attention", "gru")
PAPER_FEATURES = ("lms128", "fbank64")
DEFAULT_ENCODER = "openai/whisper-base"
DEFAULT_EPOCHS = {"attention": 12, "gru": 20}
MAX_EPOCHS = 1000
MAX_SEED = 2**31 - 1


@dataclass(frozen=True, slots=True)
class Recipe:
    model: str
    features: str  # One of the paper's for the GRU; an encoder's name or folder for attention.
    epochs: int
    seed: int
    plain_loop: bool = False  # The GRU then encodes a clip anew for each of its captions.

    @classmethod
    def of(
        cls,
        model: str = "",
        features: str = "",
        epochs: int | None = None,
        seed: int = 0,
        plain_loop: bool = False,
    ) -> "Recipe":
        """Validates the choices, and fills in the defaults."""
        model = model or model_for_features(features)
        if model not in MODELS:
            raise InputError("There is no model %(name)s. Choose attention or gru.", name=model)
        features = features or (PAPER_FEATURES[0] if model == "gru" else DEFAULT_ENCODER)
        if model == "gru" and features not in PAPER_FEATURES:
            raise InputError("The GRU reads lms128 or fbank64, not %(name)s.", name=features)
        if model == "attention" and features in PAPER_FEATURES:
            raise InputError(
                "%(name)s is for the GRU. The attention model reads a pretrained encoder.",
                name=features,
            )
        if plain_loop and model != "gru":
            raise InputError("The plain loop is for the GRU only.")
        epochs = DEFAULT_EPOCHS[model] if epochs is None else epochs
        if not 1 <= epochs <= MAX_EPOCHS:
            raise InputError("Choose from 1 to %(most)s epochs.", most=MAX_EPOCHS)
        if not 0 <= seed <= MAX_SEED:
            raise InputError("Choose a seed from 0 to %(most)s.", most=MAX_SEED)
        return cls(model, features, epochs, seed, plain_loop)


def model_for_features(features: str) -> str:
    return "gru" if features in PAPER_FEATURES else "attention"
