"""Small imports for tests. All sound and text here is generated."""

import zlib

from annotation.importing.pipeline import import_paths
from tests.factories import write_tone


def put(folder, files):
    """Text is written as it is. A number is that many seconds of a tone of the file's own."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            # With a round pitch, pieces that start whole seconds apart would be duplicates.
            hertz = 200.003 + zlib.crc32(str(path).encode()) % 300_000 / 100
            write_tone(path, content, hertz=hertz)
    return folder


def run(actor, *paths, **options):
    return import_paths(actor=actor, paths=paths, **options)


def counts(report):
    return {outcome: count for outcome, count in report.summary()["counts"].items() if count}


def details(report, outcome):
    return [line.detail for line in report.lines(outcome)]


def captions_of(project):
    return sorted(project.captions.values_list("clip__name", "language", "text"))


def everything(project):
    return [
        list(rows.order_by("pk").values())
        for rows in (project.clips, project.captions, project.scenes)
    ]
