"""Earmark's version, what is installed with it, and the commands that install more."""

import shlex
import subprocess
import sys
from importlib.util import find_spec

from earmark.errors import InputError

VERSION = "1.2.0"


# What the light install leaves out. The Makefile has the same list, by the packages' names.
_LEFT_OUT = {
    "boto3", "botocore", "kaldi_native_fbank", "librosa", "safetensors",
    "sentence_transformers", "torch", "transformers",
}  # fmt: skip


def has_models() -> bool:
    return find_spec("torch") is not None


def python_command(*arguments: str) -> str:
    """A command line that runs Earmark's own Python. A bare `python` or `pip` may be another's."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([sys.executable, *arguments])


def install_command(extra: str = "") -> str:
    """The command that, in Earmark's folder, installs all of it with one of its extras."""
    target = f".[{extra}]" if extra else "."
    return python_command("-m", "pip", "install", "-c", "requirements.txt", target)


def explain_missing(error: BaseException) -> InputError | None:
    """How to install it, if `error` is the failed import of a package that was left out."""
    if not (isinstance(error, ModuleNotFoundError) and error.name in _LEFT_OUT):
        return None
    return InputError(
        "This needs %(package)s, which the light install leaves out. Start Earmark with "
        "“make run”, or run “%(command)s” in its folder. Your data stays as it is.",
        package=error.name,
        command=install_command(),
    )
