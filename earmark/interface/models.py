"""Captions recordings with a model that Earmark trained."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from earmark.errors import InputError
from earmark.files.cues import Cue
from earmark.runtime.installation import explain_missing
from earmark.tables import Table, as_html

AnyPath = str | os.PathLike[str]


class Model:
    """A trained model. `provenance` says what it was trained on, and how."""

    def __init__(self, folder: AnyPath) -> None:
        _check_own_ml()
        from ml.captioner import TrainedCaptioner  # The rest of the library works without `ml`.
        from ml.manifest import read_manifest

        self.folder = Path(folder).expanduser()
        _, self.provenance = read_manifest(self.folder)
        try:
            self._captioner = TrainedCaptioner.from_folder(self.folder)
        except ModuleNotFoundError as error:
            raise explain_missing(error) or error from None

    def caption(self, path: AnyPath) -> str:
        """One caption for a whole audio or video file."""
        return self.cues(path, None)[0].text

    def caption_all(self, paths: Iterable[AnyPath]) -> dict[str, str]:
        """Each file's caption, as `score` takes them: by name, or by path where names repeat."""
        files = [Path(path) for path in paths]
        is_unique = len({file.name for file in files}) == len(set(files))
        return {file.name if is_unique else file.as_posix(): self.caption(file) for file in files}

    def cues(self, path: AnyPath, window: float | None) -> list[Cue]:
        """A caption for every `window` seconds, each with its `start`, `end` and `text`."""
        from earmark.services.captioners.recordings import caption_recordings  # It loads FFmpeg.

        result = caption_recordings(self._captioner, {Path(path): Path(path).name}, window)
        if result.unreadable:
            raise result.unreadable[0]
        return [part.cue for part in result.parts]

    def __repr__(self) -> str:
        return f"<Model {self.provenance.model} ({self.provenance.language}) in {self.folder}>"

    def _repr_html_(self) -> str:
        rows = [[name, str(value)] for name, value in asdict(self.provenance).items()]
        return as_html(Table("model", self.folder.name, ["Setting", "Value"], rows))


def load_model(folder: AnyPath) -> Model:
    """Loads the folder that `earmark train --out` wrote, or an unzipped download of a model."""
    return Model(folder)


def _check_own_ml() -> None:
    """Raises if `import ml` would give another package than Earmark's."""
    spec = find_spec("ml")
    origin = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
    if not origin or Path(origin).resolve().parent != Path(__file__).resolve().parents[2] / "ml":
        raise InputError(
            "Earmark's models need its package ml, and %(path)s hides it. Rename that one, or run "
            "from a folder that does not have it.",
            path=origin or "ml",
        )
