"""What a metric may need. Each check raises an `InputError` that says how to get it."""

import shutil
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from earmark.errors import InputError
from earmark.metrics.sentences import References
from earmark.runtime.installation import install_command, python_command

Need = Callable[[Sequence[References]], None]  # It is given each clip's references.


def two_clips(references: Sequence[References]) -> None:
    if len({frozenset(each.tokens for each in clip) for clip in references}) < 2:
        raise InputError(
            "CIDEr-D weighs words by how few clips have them, so it needs at least two clips "
            "with different references."
        )


def coco_tools(references: Sequence[References]) -> None:
    _require_extra("pycocoevalcap", "metrics")


def aac_metrics(references: Sequence[References]) -> None:
    _require_extra("aac_metrics", "fense")


def java(references: Sequence[References]) -> None:
    if not shutil.which("java"):
        raise InputError(
            "Java is not on the PATH. Install version 11, as with “conda install openjdk=11”."
        )


def corenlp(references: Sequence[References]) -> None:
    if not coco_file("spice/lib/stanford-corenlp-3.6.0-models.jar").exists():
        raise InputError(
            "Stanford CoreNLP has not been downloaded. Run “%(command)s”.",
            command=python_command("-m", "pycocoevalcap.spice.get_stanford_models"),
        )


def coco_file(name: str) -> Path:
    """The path of a file that comes with pycocoevalcap."""
    import pycocoevalcap

    return Path(next(iter(pycocoevalcap.__path__)), name)


def _require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            "%(package)s is not installed. In Earmark's folder, run “%(command)s”.",
            package=module.replace("_", "-"),
            command=install_command(extra),
        )
