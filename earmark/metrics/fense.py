"""FENSE and SPIDEr-FL, with aac-metrics' models. Like DCASE, they are given the tokenized text."""

import functools
from collections.abc import Hashable, Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Any

from earmark.errors import InputError
from earmark.metrics.measure import Context, Floats, Measure
from earmark.metrics.sentences import Pair, Sentence
from earmark.runtime.installation import python_command

PENALTY = 0.9  # The share of SPIDEr that a caption with a fluency error loses.


class Fense(Measure):
    def __init__(self, context: Context) -> None:
        self._fense = _load("FENSE")
        self.details = [f"aac-metrics:{version('aac-metrics')}"]

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        hypotheses = [_text(hypothesis) for hypothesis, _ in pairs]
        _, by_pair = self._fense(hypotheses, [[*map(_text, each)] for _, each in pairs])
        return _column(by_pair["fense"])


class SpiderFl(Measure):
    """SPIDEr, with a penalty where FENSE's detector finds a fluency error."""

    def __init__(self, context: Context) -> None:
        self._spider, self._detector = context.measure("spider"), _load("FER")
        self.details = [*self._spider.details, f"aac-metrics:{version('aac-metrics')}"]

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        spider = self._spider.stats(pairs, clips)
        _, by_pair = self._detector([_text(hypothesis) for hypothesis, _ in pairs])
        return spider * (1 - PENALTY * _column(by_pair["fer"]))


@functools.cache  # People's row makes a new SPIDEr-FL for each reference that it leaves out.
def _load(name: str) -> Any:
    from earmark.runtime.hardware import best_device  # It imports torch.

    device = best_device()
    try:
        return getattr(import_module("aac_metrics"), name)(device=device)
    except (OSError, RuntimeError, ImportError) as error:
        raise InputError(
            "FENSE's models could not be loaded (%(cause)s). With a connection, run “%(command)s”.",
            cause=str(error)[:200],
            command=python_command("-m", "aac_metrics.download"),
        ) from error


def _text(sentence: Sentence) -> str:
    return " ".join(sentence.tokens)


def _column(tensor: Any) -> Floats:
    return tensor.cpu().double().numpy()[:, None]
