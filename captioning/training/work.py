"""The training and upload jobs. After a crash, they resume from what is in storage."""

import functools
from collections.abc import Sequence
from dataclasses import asdict

from django.core.files.storage import default_storage
from django.db import transaction

from annotation.corpus import ClipRecord
from captioning.models import Run, Snapshot, System, SystemCaption
from captioning.snapshots.freezing import take_snapshot
from captioning.systems import captions_written, publish_system, system_ready
from captioning.training.jobs import leave_a_core_free, trainable_languages
from captioning.training.model_files import copy_model, load_stored_model, store_model
from earmark.audio.sounds import Sound
from earmark.errors import InputError
from earmark.progress import Progress
from earmark.runtime.hardware import device_name
from earmark.text.tokens import join_words
from ml.captioner import TrainedCaptioner
from ml.features.cache import FeatureCache
from ml.features.encoders import extractor_named
from ml.manifest import Provenance, read_manifest
from ml.model import TrainedModel, load_model, save_model
from ml.training.checkpoints import restore_checkpoint, save_checkpoint
from ml.training.examples import CaptionedSound
from ml.training.trainer import Trainer
from projects.files import local_copy, scratch_folder, store
from projects.models import Job, Member

SAMPLES = 5


def train(job: Job, progress: Progress) -> dict[str, int | None]:
    leave_a_core_free()
    run = job.project.runs.get(pk=job.arguments["run"])
    progress("Getting ready", 0, 0)
    snapshot = _ensure_snapshot(job.actor, run)
    dev = _usable_clips(snapshot, run.dev_split, run.language)
    checkpoint = f"{run.folder}/checkpoint.safetensors"
    if run.has_model:
        model = load_stored_model(run)
    else:
        trainer = _run_epochs(run, snapshot, dev, checkpoint, progress)
        model, provenance = trainer.model(), _provenance(run, snapshot, trainer)
        with scratch_folder() as scratch:
            save_model(model, provenance, scratch)
            store_model(run, scratch)
        _mark_usable(run, provenance)
    default_storage.delete(checkpoint)
    _make_system(job.actor, run, model, dev, progress)
    return {"run": run.pk, "system": run.system_id}


def check_upload(job: Job, progress: Progress) -> dict[str, int | None]:
    """Checks that an uploaded model loads, and captions the dev clips if there are any."""
    leave_a_core_free()
    run = job.project.runs.get(pk=job.arguments["run"])
    progress("Loading the model", 0, 0)
    with scratch_folder() as scratch:
        copy_model(run, scratch)
        model = load_model(scratch)
        _mark_usable(run, read_manifest(scratch)[1])
        if run.language in trainable_languages(run.project):
            dev = _usable_clips(_ensure_snapshot(job.actor, run), run.dev_split, run.language)
            _make_system(job.actor, run, model, dev, progress)
    return {"run": run.pk, "system": run.system_id}


def _run_epochs(
    run: Run, snapshot: Snapshot, dev: Sequence[ClipRecord], checkpoint: str, progress: Progress
) -> Trainer:
    examples = _examples_for(run, snapshot)
    shown = dev[:: max(1, len(dev) // SAMPLES)][:SAMPLES]
    run.samples = [{"clip": c.id, "name": c.name, "reference": c.captions[0].text} for c in shown]
    run.save(update_fields=["samples"])

    cache = FeatureCache(extractor_named(run.features))
    cache.fill([*(example.sound for example in examples), *map(_sound_of, dev)], progress)
    trainer = Trainer(run.recipe, examples, cache)
    if default_storage.exists(checkpoint):
        with local_copy(checkpoint) as path:
            try:
                restore_checkpoint(trainer, path)
            except InputError:  # It will never fit again, so the next attempt starts over.
                default_storage.delete(checkpoint)
                run.history.all().delete()
                raise
    while not trainer.finished:
        epoch = asdict(trainer.train_epoch(progress))
        generated = trainer.model(latest=True).generate(cache.read(_sound_of(c)) for c in shown)
        # Saved before the checkpoint, so that a crash can repeat a row but never lose one.
        epoch["captions"] = [join_words(words) for words in generated]
        run.history.update_or_create(number=epoch["number"], defaults=epoch)
        with scratch_folder() as scratch:
            save_checkpoint(trainer, scratch / "checkpoint")
            store(checkpoint, scratch / "checkpoint")
    progress("Training", trainer.steps, trainer.steps)
    return trainer


def _provenance(run: Run, snapshot: Snapshot, trainer: Trainer) -> Provenance:
    return Provenance(
        model=run.model,
        features=run.features_name,
        language=run.language,
        tokenizer=run.tokenizer,
        seed=run.seed,
        epochs=run.epochs,
        epochs_run=len(trainer.history),
        epoch_kept=trainer.best_epoch.number,
        clips=len(trainer.training_set),
        captions=sum(len(example.captions) for example in trainer.training_set),
        held_out_clips=len(trainer.held_out),
        data_digest=snapshot.digest,
        split=run.train_split,
        processor=device_name(trainer.network.device),
        precision="bfloat16" if trainer.bfloat16 else "float32",
        generated_data=run.project.is_generated,
    )


def _mark_usable(run: Run, provenance: Provenance) -> None:
    run.provenance = asdict(provenance)
    run.save(update_fields=["provenance"])


def _make_system(
    actor: Member, run: Run, model: TrainedModel, dev: Sequence[ClipRecord], progress: Progress
) -> None:
    if dev and not run.system_id:
        _caption_dev(actor, run, model, dev, progress)
    if system := run.project.systems.filter(run=run).first():
        system_ready.send(System, system=system, actor=actor)


def _caption_dev(
    actor: Member, run: Run, model: TrainedModel, dev: Sequence[ClipRecord], progress: Progress
) -> None:
    captioner = TrainedCaptioner(run.name, lambda: model, FeatureCache(model.extractor))
    clips, captions = {_sound_of(clip): clip.id for clip in dev}, []
    for sound, answer in captioner.replies(clips):
        captions.append(SystemCaption.of(clips[sound], answer))
        progress("Captioning", len(captions), len(clips))
    system = System(
        snapshot_id=run.snapshot_id,
        name=run.name,
        origin=System.Origin.UPLOADED if run.is_uploaded else System.Origin.TRAINED,
        language=run.language,
        split=run.dev_split,
        train_split=run.train_split,
    )
    with captions_written(actor, system, captions), transaction.atomic():
        if Run.objects.select_for_update().get(pk=run.pk).system_id:
            return  # An earlier attempt, presumed dead, got here first.
        publish_system(system)
        run.system = system
        run.save(update_fields=["system"])


def _ensure_snapshot(actor: Member, run: Run) -> Snapshot:
    """The run's snapshot, taken now if it has none. Runs of one experiment share theirs."""
    if run.snapshot is None:
        peers = {"experiment": run.experiment} if run.experiment else {"pk": run.pk}
        snapshot = take_snapshot(actor=actor, for_captions_only=True)
        run.project.runs.filter(snapshot=None, **peers).update(snapshot=snapshot)
        run.refresh_from_db(fields=["snapshot"])
    assert run.snapshot
    return run.snapshot


def _usable_clips(snapshot: Snapshot, split: str, language: str) -> list[ClipRecord]:
    """The split's clips with audio and captions, sorted by name for reproducible training."""
    clips = snapshot.corpus(split).where(language=language).clips
    return sorted((clip for clip in clips if clip.media and clip.captions), key=lambda c: c.name)


def _examples_for(run: Run, snapshot: Snapshot) -> list[CaptionedSound]:
    examples = []
    for clip in _usable_clips(snapshot, run.train_split, run.language):
        captions = [caption.tokens(run.tokenizer) for caption in clip.captions]  # type: ignore[arg-type]
        if any(captions):
            examples.append(
                CaptionedSound(_sound_of(clip), list(filter(None, captions)), clip.source)
            )
    if not examples:
        raise InputError(
            "No clip in the split “%(split)s” has both audio and a caption in %(language)s. "
            "The snapshot's splits are: %(splits)s.",
            split=run.train_split,
            language=run.language,
            splits=", ".join(sorted(snapshot.splits)),
        )
    return examples


def _sound_of(clip: ClipRecord) -> Sound:
    return Sound(clip.name, clip.content_hash, functools.partial(local_copy, clip.media))
