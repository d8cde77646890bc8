from importlib import import_module
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import av
import numpy as np
import soundfile
from django.apps import apps

from projects.files import local_copy, store
from tests.factories import make_clip


def test_an_upgrade_gives_the_first_releases_copies_their_seek_tables(project, run_jobs):
    with ZipFile(Path(__file__).parents[1] / "releases/1.0.0/data-folder.zip") as release:
        old = release.read(next(name for name in release.namelist() if name.endswith("audio.flac")))
    clip, _recent = make_clip(project), make_clip(project)
    store(clip.audio, BytesIO(old))
    import_module("projects.migrations.0006_earlier_leftovers").queue_seek_tables(apps, None)
    assert [job.result for job in run_jobs()] == [{"added": 1}]

    with local_copy(clip.audio) as path, av.open(str(path)) as container:
        frames = [(each.pts, each.pos, each.duration) for each in container.demux() if each.size]
        np.testing.assert_array_equal(soundfile.read(path)[0], soundfile.read(BytesIO(old))[0])
        new = path.read_bytes()
    points = b"".join(
        at.to_bytes(8) + (position - frames[0][1]).to_bytes(8) + samples.to_bytes(2)
        for at, position, samples in frames
    )
    assert new[old.index(b"\x81\0\x20\0") :].startswith(b"\3" + len(points).to_bytes(3) + points)
