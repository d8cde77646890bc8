"""The captioners that a project's admin may choose from: the server's, and the project's models."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from captioning.models import Run
from captioning.training.model_files import load_stored_model
from earmark.errors import InputError
from earmark.services.captioners.answers import digest
from earmark.services.captioners.base import BaseCaptioner
from earmark.services.captioners.config import find_config, make_captioner, read_config
from earmark.services.captioners.timed import TimedCaptioner
from ml.captioner import TrainedCaptioner
from projects.languages import language_name, validate_language
from projects.models import Project

MAX_PROMPT = 4000


@dataclass(frozen=True)
class Choice:
    """What a job stores. It only names a captioner: addresses and commands stay in their file."""

    captioner: str  # A name in captioners.toml, or a run's `captioner_key`.
    language: str
    prompt: str = ""
    is_timed: bool = False  # Whether its answers have events.

    def open(self, project: Project) -> BaseCaptioner:
        if run := find_run(project, self.captioner):
            return TimedCaptioner(_trained(run)) if self.is_timed else _trained(run)
        config = find_config(self.captioner)
        return make_captioner(config, self.language, self.prompt, is_timed=self.is_timed)


def choose(
    project: Project, captioner: str, language: str = "", prompt: str = "", *, plain: bool = False
) -> Choice:
    """Checks a choice, and fills in the project's language and the service's own prompt.

    In a timed project it is for timed captions, unless `plain` ones are wanted.
    """
    is_timed = project.is_timed and not plain
    language, prompt = language or project.language, "\n".join(prompt.strip().splitlines())
    validate_language(language)
    run = find_run(project, captioner)
    if run and run.language != language:
        raise InputError(
            "%(name)s writes %(language)s only.", name=run, language=language_name(run.language)
        )
    if len(prompt) > MAX_PROMPT:
        raise InputError("A prompt has at most %(limit)s characters.", limit=MAX_PROMPT)
    used = Choice(captioner, language, prompt, is_timed).open(project).prompt
    if prompt and not used:
        raise InputError("%(name)s takes no prompt.", name=run or captioner)
    return Choice(captioner, language, used, is_timed)


def settings_of(captioner: BaseCaptioner) -> dict[str, Any]:
    """What to store with its captions. The digest also covers its address or command."""
    return captioner.details() | {"digest": digest(captioner.fingerprint())[:16]}


def require_unchanged(captioner: BaseCaptioner, earlier: Mapping[str, Any]) -> None:
    """Raises unless the captioner has the settings that `settings_of` gave earlier."""
    now = settings_of(captioner)
    del now["captioner"]  # A run can be renamed.
    if any(earlier.get(name, value) != value for name, value in now.items()):
        raise InputError(
            "The settings of %(name)s have changed since it wrote the other captions. Put them "
            "back, or start anew for all clips.",
            name=captioner.name,
        )


def offered(project: Project, *, plain: bool = False) -> dict[str, BaseCaptioner]:
    """The captioners by key. Those that send audio away come last, so a default keeps it here."""
    named = {
        name: make_captioner(each, project.language, is_timed=project.is_timed and not plain)
        for name, each in read_config().items()
    }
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
    return TrainedCaptioner(f"{run} · {run.name}", functools.partial(load_stored_model, run))
