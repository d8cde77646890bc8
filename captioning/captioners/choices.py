"""The captioners that a project's admin may choose from: the server's, and the project's models."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from captioning.models import Run
from captioning.training.model_files import copy_model
from ml.captioners.base import BaseCaptioner
from ml.captioners.config import find_config, make_captioner, read_config
from ml.captioners.service import ServiceConfig
from ml.captioners.trained import TrainedCaptioner
from ml.errors import InputError
from projects.files import scratch_folder
from projects.languages import language_name, validate_language
from projects.models import Project

MAX_PROMPT = 4000


@dataclass(frozen=True)
class Choice:
    """What a job stores. It only names a captioner: addresses and commands stay in their file."""

    captioner: str  # A name in captioners.toml, or a run's `captioner_key`.
    language: str
    prompt: str = ""

    def open(self, project: Project) -> BaseCaptioner:
        if run := find_run(project, self.captioner):
            return _trained(run)
        return make_captioner(find_config(self.captioner), self.language, self.prompt)


def choose(project: Project, captioner: str, language: str = "", prompt: str = "") -> Choice:
    """Checks a choice, and fills in the project's language and the service's own prompt."""
    language, prompt = language or project.language, "\n".join(prompt.strip().splitlines())
    validate_language(language)
    run = find_run(project, captioner)
    if run and run.language != language:
        raise InputError(
            "%(name)s writes %(language)s only.", name=run, language=language_name(run.language)
        )
    if len(prompt) > MAX_PROMPT:
        raise InputError("A prompt has at most %(limit)s characters.", limit=MAX_PROMPT)
    if not run and isinstance(config := find_config(captioner), ServiceConfig):
        return Choice(captioner, language, prompt or config.prompt_for(language))
    if prompt:
        raise InputError("Only a service takes a prompt.")
    return Choice(captioner, language)


def offered(project: Project) -> dict[str, BaseCaptioner]:
    """The captioners by key. Those that send audio away come last, so a default keeps it here."""
    named = {name: make_captioner(each, project.language) for name, each in read_config().items()}
    captioners = trained_captioners(project) | named
    return dict(sorted(captioners.items(), key=lambda pair: bool(pair[1].host)))


def trained_captioners(project: Project) -> dict[str, BaseCaptioner]:
    runs = project.runs.filter(provenance__isnull=False)
    return {run.captioner_key: _trained(run) for run in runs}


def find_run(project: Project, key: str) -> Run | None:
    """The run that `key` names; None if it is not a run's key."""
    if not key.startswith("run:"):
        return None
    run = next((run for run in project.runs.all() if run.captioner_key == key), None)
    if run is None:
        raise InputError("There is no run %(number)s.", number=key.removeprefix("run:"))
    if not run.has_model:
        raise InputError("This run has no model yet.")
    return run


def _trained(run: Run) -> BaseCaptioner:
    return TrainedCaptioner(f"{run} · {run.name}", functools.partial(_model_folder, run))


@contextmanager
def _model_folder(run: Run) -> Iterator[Path]:
    from captioning.training.priority import lower_priority  # It imports torch.

    lower_priority()
    with scratch_folder() as folder:
        copy_model(run, folder)
        yield folder
