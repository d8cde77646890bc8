"""Stores what the timeline draws and snaps to, beside the copy of a clip that browsers play."""

import base64
import io
import json
from pathlib import Path

import numpy as np
from django.core.files.storage import default_storage

from earmark.audio.analysis import BANDS, COLUMNS_PER_SECOND, STEPS_PER_SECOND, analyse
from earmark.progress import Progress
from projects.files import local_copy, store
from projects.media.names import ANALYSIS, SPECTROGRAM, beside
from projects.models import Job

ZOOM_STEP = 4  # Each level of the spectrogram has this many times fewer columns than the last.
COARSEST_COLUMNS = 1024
# One job also does the clips that raters are likely to get next, up to these limits.
CLIPS_AHEAD, SECONDS_AHEAD = 100, 1200


def store_analysis(audio_name: str, audio: Path) -> None:
    """`audio` is a local copy of the stored file `audio_name`."""
    analysis = analyse(audio)
    levels = [analysis.spectrogram]
    while len(finer := levels[-1]) > COARSEST_COLUMNS:
        levels.append(np.maximum.reduceat(finer, np.arange(0, len(finer), ZOOM_STEP)))
    description = {
        "peaks": base64.b64encode(analysis.peaks.tobytes()).decode(),
        "peaks_per_second": STEPS_PER_SECOND,
        "onsets": analysis.onsets,
        "quiet_points": analysis.quiet_points,
        "loud_stretches": analysis.loud_stretches,
        "bands": BANDS,
        "levels": [
            {"columns": len(level), "columns_per_second": COLUMNS_PER_SECOND / ZOOM_STEP**n}
            for n, level in enumerate(levels)
        ],
    }
    store(beside(audio_name, SPECTROGRAM), io.BytesIO(b"".join(map(np.ndarray.tobytes, levels))))
    # Last, since it is what says that the clip is done.
    store(beside(audio_name, ANALYSIS), io.BytesIO(json.dumps(description).encode()))


def analyse_clips(job: Job, progress: Progress) -> dict[str, int]:
    """The job for clips that were stored without an analysis."""
    clips = job.project.clips.with_audio().filter(pk__gte=job.arguments["clip"]).order_by("pk")
    following = list(clips.values_list("audio", "duration")[:CLIPS_AHEAD])
    analysed, seconds = 0, 0.0
    for done, (name, duration) in enumerate(following):
        if seconds > SECONDS_AHEAD:
            break
        progress(job.title, done, len(following))
        if not default_storage.exists(beside(name, ANALYSIS)):
            with local_copy(name) as audio:
                store_analysis(name, audio)
            analysed, seconds = analysed + 1, seconds + (duration or 0)
    return {"analysed": analysed}
