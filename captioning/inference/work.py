import math
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from django.core.files.storage import default_storage

from captioning.inference.recordings import recordings_of
from captioning.models import CaptionedRecording
from captioning.training.model_files import copy_model
from captioning.training.priority import lower_priority
from ml.audio import decode, open_media, sound_delay
from ml.captioners.folder import load_model
from ml.progress import Progress
from projects.files import local_copy, scratch_folder, store
from projects.media.recordings import stated_duration
from projects.media.sound import playable_format, write_sound
from projects.models import Job

MAX_DELAY = 3600  # Seconds. A damaged file can claim any.


def caption(job: Job, progress: Progress) -> dict[str, int]:
    lower_priority()
    captioned = recordings_of(job.project).get(pk=job.arguments["hearing"])
    if captioned.captions is None:
        with scratch_folder() as scratch, local_copy(captioned.original) as path:
            progress("Loading the model", 0, 0)
            copy_model(captioned.run, scratch)
            captioner = load_model(scratch)
            seconds = math.ceil(stated_duration(path, captioned.name) or 0)
            cues = []
            progress("Captioning", 0, seconds)
            for cue in captioner.cues(path, captioned.window, captioned.name):
                cues.append(cue)
                progress("Captioning", min(math.ceil(cue.end), seconds), seconds)
            _store_playable(captioned, path, scratch / "audio.flac")
        captioned.captions = cues
        captioned.save(update_fields=["captions"])
    default_storage.delete(captioned.original)
    return {"hearing": captioned.pk}


def _store_playable(captioned: CaptionedRecording, original: Path, copy: Path) -> None:
    with open_media(original, captioned.name) as container:
        rate, channels = playable_format(container)
        # Pads with silence until a video's sound starts, so that the captions' times match.
        tenths = round(10 * min(sound_delay(container), MAX_DELAY))
        silence = repeat(np.zeros((channels, rate // 10), np.float32), tenths)
        write_sound(copy, "flac", chain(silence, decode(container, rate, channels)), rate, channels)
    store(captioned.audio, copy)
