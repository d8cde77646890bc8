"""Copies a run's model between storage, a local folder and a zip."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse

from captioning.models import Run
from captioning.systems import ScoreSummary, scores_of
from captioning.training.jobs import UPLOAD, default_splits, leave_a_core_free, start_job
from earmark.errors import InputError
from earmark.files.licences import Terms
from earmark.metrics.registry import label_of
from ml.manifest import (
    CARD,
    ENCODER,
    MANIFEST,
    WEIGHTS,
    CardScore,
    Provenance,
    damaged,
    model_card,
    read_manifest,
)
from ml.training.recipe import Recipe
from projects.downloads import download
from projects.files import remove_folder, scratch_folder, store
from projects.languages import validate_language
from projects.models import Member, Role

if TYPE_CHECKING:
    from ml.model import TrainedModel

MEGABYTE = 2**20
MAX_MEGABYTES = {MANIFEST: 16, CARD: 1, WEIGHTS: 1024, ENCODER: 2048}


def store_model(run: Run, folder: Path) -> None:
    for name in MAX_MEGABYTES:
        if (folder / name).exists():
            store(_storage_name(run, name), folder / name)


def copy_model(run: Run, folder: Path) -> None:
    for name in MAX_MEGABYTES:
        stored = _storage_name(run, name)
        if default_storage.exists(stored):
            with default_storage.open(stored) as file, (folder / name).open("wb") as copy:
                shutil.copyfileobj(file, copy)


def load_stored_model(run: Run) -> "TrainedModel":
    from ml.model import load_model  # Keeps torch out of the web process.

    leave_a_core_free()
    with scratch_folder() as folder:
        copy_model(run, folder)
        return load_model(folder)


def export_model(run: Run, folder: Path) -> None:
    """Copies the model into `folder`, with its current scores and the project's terms on its card.

    An uploaded model keeps the card that it came with, since its terms are its makers'.
    """
    if not run.has_model:
        raise InputError("This run has no model yet.")
    copy_model(run, folder)
    if run.is_uploaded and (folder / CARD).exists():
        return
    result = scores_of(run.system) or ScoreSummary("")
    scores = [
        CardScore(label_of(column), value, run.dev_split, result.signatures.get(column, ""))
        for column, value in result.scores.items()
    ]
    manifest, provenance = read_manifest(folder)
    terms = Terms() if run.is_uploaded else run.project.terms
    version = str(manifest.get("version", "1.0.0"))  # The first release did not write it.
    (folder / CARD).write_text(model_card(provenance, scores, terms, version), "utf-8")


def model_download(run: Run) -> FileResponse:
    """The model's folder as a zip, in a temporary file that the response closes."""
    with scratch_folder() as folder:
        export_model(run, folder)
        file = tempfile.TemporaryFile()  # noqa: SIM115
        with zipfile.ZipFile(file, "w") as archive:
            for path in sorted(folder.iterdir()):
                archive.write(path, f"{run.name}/{path.name}")
    file.seek(0)
    return download(f"{run.name}.zip", file)


def upload_model(*, actor: Member, archive: IO[bytes]) -> Run:
    """Creates a run from a zip of a model's folder, and starts the job that checks it."""
    actor.require(Role.ADMIN)
    with scratch_folder() as folder:
        _unpack(archive, folder)
        run = _run_from(read_manifest(folder)[1])
        run.project = actor.project
        run.train_split, run.dev_split = default_splits(actor.project)
        run.save()
        try:
            store_model(run, folder)  # Slow, so outside any transaction.
        except BaseException:
            remove_folder(run.folder)
            run.delete()
            raise
    with transaction.atomic():
        start_job(UPLOAD, actor, run)
    return run


def _run_from(provenance: Provenance) -> Run:
    try:
        recipe = Recipe.of(
            provenance.model, provenance.features, provenance.epochs, provenance.seed
        )
        validate_language(provenance.language)
    except (InputError, ValidationError) as error:
        raise damaged(error) from error
    return Run(
        is_uploaded=True,
        model=recipe.model,
        features=recipe.features,
        epochs=recipe.epochs,
        seed=recipe.seed,
        language=provenance.language,
        tokenizer=provenance.tokenizer[:16],
    )


def _unpack(file: IO[bytes], folder: Path) -> None:
    """Extracts the model's known files only, so that no path in the zip is ever used."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = {PurePosixPath(member.filename): member for member in archive.infolist()}
            manifests = [path for path in members if path.name == MANIFEST]
            if len(manifests) != 1:
                raise InputError("The zip must hold exactly one model, with its model.json.")
            for name, limit in MAX_MEGABYTES.items():
                if (member := members.get(manifests[0].with_name(name))) is None:
                    continue
                if member.file_size > limit * MEGABYTE:
                    raise InputError(
                        "%(name)s is larger than %(limit)s MB.", name=name, limit=limit
                    )
                with archive.open(member) as packed, (folder / name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError("The file cannot be read as a zip: %(cause)s.", cause=error) from error


def _storage_name(run: Run, name: str) -> str:
    return f"{run.folder}/model/{name}"
