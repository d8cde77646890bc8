"""Analyses listeners' ratings, as `earmark agreement` does."""

from collections.abc import Callable, Mapping, Sequence

from earmark.labels import unwrapped, warn
from ml.errors import InputError
from ml.labels.choosing import ColumnChoice
from ml.labels.ratings_file import read_ratings
from ml.labels.sources import Source, as_file, is_path, read_source
from ml.metrics.options import chosen_options
from ml.metrics.rated_files import agreement_from_files
from ml.progress import Progress, no_progress
from ml.statistics.results import Result
from ml.statistics.study import analyse_study
from ml.tokens import Tokenizer


def agreement(
    ratings: Source,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    references: Source | None = None,
    metrics: str | Sequence[str] | None = None,
    tokenizer: Tokenizer | None = None,
    model: str = "",
    language: str = "",
    on_warning: Callable[[InputError], object] = warn,
    on_columns: Callable[[ColumnChoice], object] = lambda columns: None,
    progress: Progress = no_progress,
) -> Result:
    """Analyses a table of scores, of votes on pairs or of errors. Its columns tell which.

    `ratings` is a path, a list of dicts or a data frame, and `columns` gives the roles of its
    unclear columns by heading. With `references`, the result also says how well the `metrics`
    follow people. Raises `InputError` for bad input.
    """
    options = chosen_options(None, None, tokenizer, metrics, model=model)
    with as_file(ratings) as path:
        file = read_ratings(path, encoding, columns, name="" if is_path(ratings) else "ratings")
    on_columns(file.columns)
    for warning in file.warnings:
        on_warning(warning)
    result = analyse_study(
        file.ratings,
        scales=file.scales,
        stopping=file.stopping,
        marked=file.marked,
        generated=file.is_generated,
    )
    if references is not None:
        labels = read_source(unwrapped(references), "references", encoding=encoding)
        on_columns(labels.columns)
        result.metrics = agreement_from_files(file, labels, language, options, on_warning, progress)
    return result
