"""The clips that a run is trained and scored on."""

import functools

from annotation.corpus import ClipRecord
from captioning.models import Run, Snapshot
from captioning.snapshots.freezing import take_snapshot
from earmark.audio.sounds import Sound
from earmark.errors import InputError
from ml.training.examples import Example
from projects.files import local_copy
from projects.models import Member


def ensure_snapshot(actor: Member, run: Run) -> Snapshot:
    """The run's snapshot, taken now if it has none. Runs of one experiment share theirs."""
    if run.snapshot is None:
        peers = {"experiment": run.experiment} if run.experiment else {"pk": run.pk}
        snapshot = take_snapshot(actor=actor, for_captions_only=True)
        run.project.runs.filter(snapshot=None, **peers).update(snapshot=snapshot)
        run.refresh_from_db(fields=["snapshot"])
    assert run.snapshot
    return run.snapshot


def usable_clips(snapshot: Snapshot, split: str, language: str) -> list[ClipRecord]:
    """The split's clips with audio and captions, sorted by name for reproducible training."""
    clips = snapshot.corpus(split).where(language=language).clips
    return sorted((clip for clip in clips if clip.media and clip.captions), key=lambda c: c.name)


def examples_for(run: Run, snapshot: Snapshot) -> list[Example]:
    examples = []
    for clip in usable_clips(snapshot, run.train_split, run.language):
        captions = [caption.tokens(run.tokenizer) for caption in clip.captions]  # type: ignore[arg-type]
        if any(captions):
            examples.append(Example(sound_of(clip), list(filter(None, captions)), clip.source))
    if not examples:
        raise InputError(
            "No clip in the split “%(split)s” has both audio and a caption in %(language)s. "
            "The snapshot's splits are: %(splits)s.",
            split=run.train_split,
            language=run.language,
            splits=", ".join(sorted(snapshot.splits)),
        )
    return examples


def sound_of(clip: ClipRecord) -> Sound:
    return Sound(clip.name, clip.content_hash, functools.partial(local_copy, clip.media))
