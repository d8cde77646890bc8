import math
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from django.core.files.storage import default_storage

from captioning.captioners.choices import Choice
from captioning.captioners.clips import ProjectCache
from captioning.inference.jobs import recordings_of
from captioning.models import CaptionedRecording
from earmark.audio.decoding import decode, open_media, sound_delay
from earmark.audio.sounds import content_hash
from earmark.errors import InputError
from earmark.progress import Progress
from earmark.services.captioners.answers import error_as_json
from earmark.services.captioners.recordings import AudioPart, caption_recordings
from projects.files import local_copy, scratch_folder, store
from projects.media.recordings import stated_duration
from projects.media.sound import playable_format, write_sound
from projects.models import Clip, Job

MAX_DELAY = 3600  # Seconds. A damaged file can claim any.


def caption(job: Job, progress: Progress) -> dict[str, int]:
    captioned = recordings_of(job.project).get(pk=job.arguments["hearing"])
    if captioned.captions is None:
        with scratch_folder() as scratch, local_copy(captioned.original) as path:
            parts = _caption(captioned, path, progress)
            _store_playable(captioned, path, scratch / "audio.flac")
        errors = ((position, part.answer.error) for position, part in enumerate(parts))
        captioned.errors = {position: error_as_json(error) for position, error in errors if error}
        captioned.captions = [part.cue for part in parts]
        captioned.save(update_fields=["captions", "errors"])
    default_storage.delete(captioned.original)
    return {"hearing": captioned.pk}


def _caption(captioned: CaptionedRecording, path: Path, progress: Progress) -> list[AudioPart]:
    project, name, window = captioned.project, captioned.name, captioned.window
    private = project.clips.filter(state=Clip.State.PRIVATE)
    if not captioned.run and private.filter(content_hash=content_hash(path)).exists():
        raise InputError("It is private, so no captioner is given it.")
    result = caption_recordings(
        Choice(captioned.made_by, captioned.language, captioned.prompt).open(project),
        {path: name},
        window,
        progress,
        total=math.ceil((stated_duration(path, name) or 0) / window) if window else 1,
        cache=ProjectCache(project),
        retry_failed=True,  # Uploading it again is the way to ask again.
    )
    if result.unreadable:
        raise result.unreadable[0]
    return result.parts


def _store_playable(captioned: CaptionedRecording, original: Path, copy: Path) -> None:
    with open_media(original, captioned.name) as container:
        rate, channels = playable_format(container)
        # Pads with silence until a video's sound starts, so that the captions' times match.
        tenths = round(10 * min(sound_delay(container), MAX_DELAY))
        silence = repeat(np.zeros((channels, rate // 10), np.float32), tenths)
        write_sound(copy, "flac", chain(silence, decode(container, rate, channels)), rate, channels)
    store(captioned.audio, copy)
