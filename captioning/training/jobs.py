"""Starts, resumes and deletes training runs."""

import os
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext_noop

from annotation.models import Caption
from captioning.models import Run, Snapshot
from captioning.snapshots.freezing import take_snapshot
from earmark import splits
from earmark.errors import InputError
from earmark.files.values import usual_code
from ml.training.recipe import DEFAULT_ENCODER, PAPER_FEATURES, Recipe
from projects.deletion import delete
from projects.jobs.kinds import JobKind, cancel_job, resume_job
from projects.models import Job, Member, Project, Queue, Role, Worker

UNSPACED_LANGUAGES = ("zh", "yue", "ja")
WHISPERS = (DEFAULT_ENCODER, "openai/whisper-tiny", "openai/whisper-small")

TRAIN = JobKind("train", gettext_noop("Training"), "captioning.training.work.train", Queue.LONG)
UPLOAD = JobKind(
    "adopt_model", gettext_noop("Model upload"), "captioning.training.work.check_upload"
)


def offered_features() -> dict[str, str]:
    """The features that pages and the API may choose from, by display name.

    Free choice would let a project's admin make the server read any folder or fetch any model.
    """
    listed = [source.strip() for source in os.environ.get("EARMARK_ENCODERS", "").split(",")]
    sources = [*(list(filter(None, listed)) or WHISPERS), *PAPER_FEATURES]
    return {Run(features=source).features_name: source for source in sources}


def pop_recipe(choices: dict[str, Any]) -> Recipe:
    """Takes a recipe's fields out of what a form or the API was sent, and builds the recipe."""
    offered, model = offered_features(), choices.pop("model", "")
    name = choices.pop("features", PAPER_FEATURES[0] if model == "gru" else next(iter(offered)))
    if name not in offered:
        raise InputError("Choose features from: %(names)s.", names=", ".join(offered))
    settings = {key: choices.pop(key) for key in choices.keys() & {"epochs", "seed", "plain_loop"}}
    return Recipe.of(model, offered[name], **settings)


def trainable_languages(project: Project, snapshot: Snapshot | None = None) -> list[str]:
    """The languages that have captioned audio, the project's own first."""
    if snapshot:
        found = snapshot.languages if snapshot.clips.filter(has_media=True).exists() else []
    else:
        captions = project.captions.filter(state__in=Caption.COUNTED).exclude(clip__audio="")
        found = captions.exclude(text="").order_by().values_list("language", flat=True).distinct()
    return sorted(found, key=lambda language: (language != project.language, language))


def default_splits(project: Project, train: str = "", scoring: str = "") -> tuple[str, str]:
    """Fills in the splits to train on and to score on. Unsplit clips will become train and dev."""
    named = set(project.clips.values_list("split", flat=True).distinct())
    if "" in named and splits.training_split(named) in ("", splits.TRAIN):
        named |= {splits.TRAIN, splits.DEV}
    train = train or splits.training_split(named) or splits.TRAIN
    return train, scoring or splits.scoring_split(named) or splits.DEV


@transaction.atomic
def start_run(
    *,
    actor: Member,
    recipe: Recipe,
    language: str = "",
    snapshot: Snapshot | None = None,
    tokenizer: str = "word",
    train_split: str = "",
    dev_split: str = "",
    experiment: int | None = None,
) -> Run:
    """Creates a run and queues its job. Without `snapshot`, the job takes one when it begins."""
    actor.require(Role.ADMIN)
    language = language or actor.project.language
    if language not in _require_languages(actor.project, snapshot):
        raise InputError("No clip with audio has a caption in %(language)s.", language=language)
    if tokenizer == "char" and language.partition("-")[0] not in UNSPACED_LANGUAGES:
        raise InputError("Characters lose the spaces between words. Train this language on words.")
    train_split, dev_split = default_splits(actor.project, train_split, dev_split)
    if train_split == dev_split:
        raise InputError("A model cannot be scored on the split that it learns from.")
    run = actor.project.runs.create(
        snapshot=snapshot,
        experiment=experiment,
        **asdict(recipe),
        language=language,
        tokenizer=tokenizer,
        train_split=train_split,
        dev_split=dev_split,
    )
    start_job(TRAIN, actor, run)
    return run


def resume_or_start_run(
    *, actor: Member, recipe: Recipe, snapshot: Snapshot | None, language: str, **choices: str
) -> Run:
    """For the command line: resumes the run that the same command left unfinished, if any."""
    _require_languages(actor.project, snapshot)
    settings: dict[str, Any] = {
        "snapshot": snapshot or take_snapshot(actor=actor, for_captions_only=True),
        "language": usual_code(language) or actor.project.language,
        **choices,
    }
    keys = ("train_split", "dev_split")
    given = (choices.get(key, "") for key in keys)
    settings |= zip(keys, default_splits(actor.project, *given), strict=True)
    same = actor.project.runs.filter(job__created_by=None, **asdict(recipe), **settings)
    run = same.exclude(job__state=Job.State.DONE).first()
    if run is None or run.job is None:
        return start_run(actor=actor, recipe=recipe, **settings)
    cancel_job(actor=actor, job=run.job)  # A killed command leaves its job marked as running.
    resume_job(actor=actor, job=run.job)
    return run


def stopped_run(run: Run) -> Run | None:
    """The same command's last run, if it was stopped midway and the data has changed since."""
    names = (*asdict(run.recipe), "language", "tokenizer", "train_split", "dev_split")
    same = run.project.runs.filter(job__created_by=None, **{n: getattr(run, n) for n in names})
    last = same.exclude(snapshot=run.snapshot).order_by("id").last()
    is_stopped = last and last.job and last.job.state != Job.State.DONE and last.history.exists()
    return last if is_stopped else None


@transaction.atomic
def start_experiment(*, actor: Member, epochs: int | None = None) -> list[Run]:
    """The paper's experiment: its GRU with both features, in each language, on one snapshot.

    Like the paper, it uses the tokens that came with the data, if all captions have them.
    """
    actor.require(Role.ADMIN)
    actor.project.lock()
    number = (actor.project.runs.aggregate(last=Max("experiment"))["last"] or 0) + 1
    return [
        start_run(
            actor=actor,
            recipe=Recipe.of("gru", features, epochs, plain_loop=True),
            language=language,
            tokenizer="given" if _all_have_tokens(actor.project, language) else "word",
            experiment=number,
        )
        for language in _require_languages(actor.project)
        for features in PAPER_FEATURES
    ]


@transaction.atomic
def delete_run(*, actor: Member, run: Run) -> None:
    """Cancels its jobs and deletes it. Its system stays, with the scores and ratings."""
    for job in filter(None, [run.job, *(captioned.job for captioned in run.recordings.all())]):
        cancel_job(actor=actor, job=job)
    delete(actor, run, name=str(run))


def start_job(kind: JobKind, actor: Member, run: Run) -> None:
    run.job = kind.start(actor, subject=run.name, page=run.get_absolute_url(), run=run.pk)
    run.save(update_fields=["job"])


def _all_have_tokens(project: Project, language: str) -> bool:
    captions = project.captions.filter(state__in=Caption.COUNTED, language=language)
    by_people = captions.exclude(origin=Caption.Origin.GENERATED)
    return by_people.exists() and not by_people.filter(given_tokens__isnull=True).exists()


def _require_languages(project: Project, snapshot: Snapshot | None = None) -> list[str]:
    if languages := trainable_languages(project, snapshot):
        return languages
    raise InputError(
        "There is nothing to train on: no clip has both audio and a caption. "
        "Import recordings and labels, or have raters caption the clips."
    )


def leave_a_core_free() -> None:
    """If a server is running, keeps torch to one thread fewer than there are cores.

    That costs little: torch's threads all stall whenever one of them is preempted. The process
    keeps its CPU priority, or on a busy machine it would starve while it holds the database's lock.
    """
    import torch  # Not at the top, since the web process imports this module.

    if os.environ.get("EARMARK_IN_WORKER") or Worker.alive().exists():
        torch.set_num_threads(max(1, min(torch.get_num_threads(), _cores() - 1)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
