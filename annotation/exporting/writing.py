"""Chooses the data that an export asks for, and writes it."""

import tempfile
import time
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO

from django.utils import timezone, translation

from annotation.corpus import Corpus
from annotation.corpus_queries import find_snapshot, generated_captions, stream_clips
from annotation.exporting.bundles import (
    Create,
    split_files,
    split_paths,
    unusual_splits_warning,
    write_bundle,
)
from annotation.exporting.card import About, dataset_card
from annotation.exporting.layouts import AUDIOFOLDER
from annotation.exporting.timed_layouts import ALL_LAYOUTS
from annotation.models import Caption, Export
from annotation.privacy import without_private_text
from annotation.questions import question_labels
from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.messages import Message
from earmark.progress import Progress, no_progress
from earmark.text.user_input import known_spelling
from projects.errors import explain
from projects.files import local_copy, scratch_folder, store
from projects.models import Job


class Dataset:
    """An export's contents. The export need not be saved."""

    def __init__(self, export: Export) -> None:
        self.export, self.project = export, export.project
        self.layout = ALL_LAYOUTS[export.layout]

    @cached_property
    def corpus(self) -> Corpus:
        if not self._loses_events:
            return self._chosen
        return Corpus(
            replace(clip, captions=[replace(c, events=()) for c in clip.captions if c.text])
            for clip in self._chosen.clips
        )

    @property
    def _loses_events(self) -> bool:
        return not self.layout.has_events and self._chosen.has_events

    @cached_property
    def _chosen(self) -> Corpus:
        export = self.export
        clips = stream_clips(self.project, export.snapshot, with_generated=self._keeps_generated)
        whole = Corpus(without_private_text(clips))
        return whole.where(
            language=export.language and _known(export.language, whole.languages),
            split=export.split and _known(export.split, whole.splits),
            scene=export.scene and _known(export.scene, whole.counts.scenes.keys() - {""}),
            timed=True,
        )

    @property
    def _keeps_generated(self) -> bool:
        return self.layout.has_origin or self.project.is_generated or bool(self.export.snapshot)

    def warnings(self, *, as_one_file: bool) -> list[Message]:
        """What to know before giving the label files to another program."""
        found = []
        if as_one_file:
            found.append(self.layout.warn(self.one_file_corpus))
        elif self.layout.per_split:
            found += [
                Message("%(name)s: %(cause)s", name=name, cause=warning)
                for name, part in split_files(self.corpus, self.export.layout)
                if (warning := self.layout.warn(part))
            ]
        if count := self.corpus.counts.private:
            found.append(
                Message(
                    "Private clips, whose audio and text were left out: %(count)s. Scores that "
                    "include them cannot be recomputed from this export.",
                    count=count,
                )
            )
        written = self.one_file_corpus if as_one_file else self.corpus
        if not self.layout.has_origin and (count := _count_by_machine(written)):
            found.append(
                Message(
                    "Captions that a machine translated or wrote: %(count)s. This layout cannot "
                    "mark them, so they look like people's. Export CSV to keep the mark.",
                    count=count,
                )
            )
        if not self._keeps_generated and (count := generated_captions(self.project).count()):
            found.append(
                Message(
                    "This layout cannot mark what a machine wrote, so such captions were left "
                    "out: %(count)s.",
                    count=count,
                )
            )
        if self.export.layout == AUDIOFOLDER and not as_one_file:
            found.append(unusual_splits_warning(self.corpus, self.export.with_audio))
        if not self.layout.has_drafts and self.corpus.has_drafts:
            found.append(
                Message(
                    "Some captions began as a machine's draft, and this layout cannot say which. "
                    "Export CSV to keep their drafts."
                )
            )
        if self._loses_events:
            found.append(Message("This layout cannot hold events, so they were left out."))
        return list(filter(None, found))

    @cached_property
    def one_file_corpus(self) -> Corpus:
        """The corpus, cut to one language (the project's if it can) where the layout holds one."""
        languages = self.corpus.languages if self.layout.one_language else []
        if len(languages) < 2:
            return self.corpus
        own = self.project.language
        return self.corpus.where(language=own if own in languages else languages[0], timed=True)

    @property
    def needs_folder(self) -> bool:
        """Whether the layout has a file for each caption, and there is not exactly one."""
        return self.layout.per_caption and self.corpus.counts.with_events != 1

    @property
    def file_name(self) -> str:
        return self.export.stem + (".zip" if self.needs_folder else self.layout.suffix)

    def one_file(self) -> bytes:
        with self.open_one_file() as file:
            return file.read()

    def open_one_file(self) -> IO[bytes]:
        """The label file, or a zip of them, as a temporary file that goes when it is closed."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        if self.needs_folder:
            self.export.with_audio = False
            self.write_zip(file, no_progress)
        else:
            self.layout.write(self.one_file_corpus, file)
        file.seek(0)
        return file

    def card(self, corpus: Corpus, splits: Mapping[str, str] | None = None) -> str:
        """`splits` is for an AudioFolder, and has the files of each split."""
        number = self.export.snapshot
        with translation.override("en"):  # The card is in English.
            questions = question_labels(self.project)
        about = About(
            title=self.project.name,
            questions=questions,
            raters_per_clip=self.project.raters_per_clip,
            version=f"snapshot {number}" if number else f"the data of {timezone.localdate()}",
            snapshot_digest=find_snapshot(self.project, number).digest if number else "",
            terms=self.project.terms,
            split_paths=splits or {},
        )
        return dataset_card(
            corpus, about, layout=self.layout.title, with_audio=self.export.with_audio
        )

    def write_folder(self, folder: Path, progress: Progress) -> None:
        def create(name: str) -> IO[bytes]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            return (folder / name).open("wb")

        self._write(create, progress)

    def write_zip(self, path: Path | IO[bytes], progress: Progress) -> None:
        with zipfile.ZipFile(path, "w") as archive:

            def create(name: str) -> IO[bytes]:
                entry = zipfile.ZipInfo(name, time.localtime()[:6])
                entry.external_attr = 0o644 << 16
                if not has_media_suffix(name):  # Sound hardly shrinks, and trying is slow.
                    entry.compress_type = zipfile.ZIP_DEFLATED
                return archive.open(entry, "w", force_zip64=True)

            self._write(create, progress)

    def _write(self, create: Create, progress: Progress) -> None:
        is_for_hub = self.export.layout == AUDIOFOLDER
        paths = split_paths(self.corpus, self.export.with_audio) if is_for_hub else {}
        write_bundle(
            self.corpus,
            self.export.layout,
            create,
            card=self.card(self.corpus, paths),
            fetch=(lambda clip: local_copy(clip.media)) if self.export.with_audio else None,
            progress=progress,
        )


def work(job: Job, progress: Progress) -> dict[str, object]:
    export = job.project.exports.filter(job=job).first()
    if export is None:
        raise InputError("This export has been deleted.")
    dataset = Dataset(export)
    with scratch_folder() as scratch:
        dataset.write_zip(scratch / "export.zip", progress)
        store(export.stored, scratch / "export.zip")
        size = (scratch / "export.zip").stat().st_size
    held = [clip.id for clip in dataset.corpus.clips if not clip.is_private]
    Export.objects.filter(pk=export.pk).update(size=size, clip_ids=held)
    return {"export": export.pk, "warnings": [*map(explain, dataset.warnings(as_one_file=False))]}


def _count_by_machine(corpus: Corpus) -> int:
    origins = corpus.counts.origins
    return origins[Caption.Origin.TRANSLATED] + origins[Caption.Origin.GENERATED]


def _known(wanted: str, known: Collection[str]) -> str:
    if (spelling := known_spelling(wanted, known)) not in known:
        raise InputError(
            "The data has nothing under %(wanted)s. It has: %(known)s.",
            wanted=wanted,
            known=", ".join(sorted(known)) or "–",
        )
    return spelling
