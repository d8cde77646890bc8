"""Analyses listeners' ratings, as `earmark agreement` does."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from earmark.files.choosing import ColumnChoice, Where
from earmark.files.labels import Source, as_file, is_path, read_source
from earmark.files.ratings import read_ratings
from earmark.interface.labels import unwrapped, warn
from earmark.messages import Message
from earmark.metrics.measure import chosen_options
from earmark.progress import Progress, no_progress
from earmark.scoring.against_people import agreement_from_files
from earmark.statistics.kinds import analyse_study
from earmark.statistics.results.base import Result
from earmark.text.tokens import Tokenizer


def agreement(
    ratings: Source,
    *,
    columns: Mapping[str, str] | None = None,
    where: Where | None = None,
    missing: Iterable[object] = (),
    encoding: str | None = None,
    references: Source | None = None,
    metrics: str | Sequence[str] | None = None,
    tokenizer: Tokenizer | None = None,
    model: str = "",
    language: str = "",
    on_warning: Callable[[Message], object] = warn,
    on_columns: Callable[[ColumnChoice], object] = lambda columns: None,
    progress: Progress = no_progress,
) -> Result:
    """Analyses a table of scores, of votes on pairs or of errors. Its columns tell which.

    `ratings` is a path, a list of dicts or a data frame, and `columns` gives the roles of its
    unclear columns by heading. `where` chooses rows, as in `{"is_anchor": "no"}`, and `missing`
    lists the codes for no answer. With `references`, the result also says how well the `metrics`
    follow people. Raises `InputError` for bad input.
    """
    options = chosen_options(None, None, tokenizer, metrics, model=model)
    with as_file(ratings) as path:
        name, codes = "" if is_path(ratings) else "ratings", [str(code) for code in missing]
        file = read_ratings(path, encoding, columns, name, where=where, missing=codes)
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
