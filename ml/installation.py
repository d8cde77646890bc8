"""What the light install leaves out. The Makefile has the same list, by the packages' names."""

from importlib.util import find_spec

from ml.errors import InputError

_LEFT_OUT = {
    "boto3", "botocore", "kaldi_native_fbank", "librosa", "nltk", "safetensors",
    "sentence_transformers", "torch", "transformers",
}  # fmt: skip


def has_models() -> bool:
    return find_spec("torch") is not None


def explain_missing(error: BaseException) -> InputError | None:
    """How to install it, if `error` is the failed import of a package that was left out."""
    if not (isinstance(error, ModuleNotFoundError) and error.name in _LEFT_OUT):
        return None
    return InputError(
        "This needs %(package)s, which the light install leaves out. Start Earmark with "
        "“make run”, or install it with “pip install .”. Your data stays as it is.",
        package=error.name,
    )
