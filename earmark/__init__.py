"""Scores audio captions, analyses listeners' ratings and runs models, without a server.

>>> import earmark
>>> result = earmark.score("mine.csv", "references.csv", preset="dcase")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earmark.errors import InputError
from earmark.runtime.installation import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from earmark.interface.labels import Labels, read_labels
    from earmark.interface.models import Model, load_model
    from earmark.interface.ratings import agreement
    from earmark.interface.scorer import BatchScores, Scorer
    from earmark.interface.scoring import Scores, score

__all__ = [
    "BatchScores",
    "InputError",
    "Labels",
    "Model",
    "Scorer",
    "Scores",
    "__version__",
    "agreement",
    "load_model",
    "read_labels",
    "score",
]

# Each is imported when it is first used, since NumPy and SciPy take longer than all of this.
_MODULES = {
    "labels": ("Labels", "read_labels"),
    "models": ("Model", "load_model"),
    "ratings": ("agreement",),
    "scorer": ("BatchScores", "Scorer"),
    "scoring": ("Scores", "score"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"earmark.interface.{module}"), name)
    raise AttributeError(f"module 'earmark' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
