"""Runs an import, of uploads in a job or of local files. A preview is a run that saves nothing."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.importing.actions import title_for, unanswered, unsaved_import
from annotation.importing.given_files import Source, check_size, local_sources, path_tails, unzipped
from annotation.importing.label_files import LabelTable, read_tables
from annotation.importing.matching import Catalogue, Matcher
from annotation.importing.merging import own_text
from annotation.importing.recordings import PartCutter, RecordingImporter
from annotation.importing.report import ImportReport, Outcome, Place
from annotation.importing.rounds import IDS_IN_A_QUERY, NamedClip, Round, StoredClips
from annotation.importing.segmenting import segmenting_pool, words_of
from annotation.importing.storing import Change, ChangeWriter
from annotation.importing.undoing import revert_import
from annotation.models import Caption, Import, ImportedClip
from annotation.supervision.assessments import assess_clips
from earmark.errors import InputError
from earmark.progress import Progress, batched, no_progress
from earmark.runtime.processes import fewer_garbage_collections
from earmark.tables import ENCODING
from projects.bulk import enlarge_page_cache
from projects.files import local_copy, remove_folder, scratch_folder, store
from projects.media.names import remove_unused_media
from projects.models import Clip, Job, Member, Project, audit
from projects.planner import refresh_statistics

# Small enough that a rater who saves meanwhile waits a fraction of a second at most.
RECORDINGS_AT_ONCE = 25
ROWS_AT_ONCE = 3_000
# Numbers of transactions. A database that takes the project for small reads all of it for each.
REFRESH_AFTER = (4, 32, 256)


def import_paths(
    *,
    actor: Member,
    paths: Sequence[Path],
    dry_run: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> tuple[Import, ImportReport]:
    """Imports local files. For commands only: a request must never name the server's files.

    The import has no number after a dry run, or if a file needs an answer: nothing was stored.
    """
    batch = unsaved_import(actor=actor, **options)
    sources = list(local_sources(paths))
    if dry_run:
        return batch, run_import(batch, sources, progress, dry_run=True)
    return batch, import_sources(actor=actor, batch=batch, sources=sources, progress=progress)


def import_sources(
    *, actor: Member, batch: Import, sources: Sequence[Source], progress: Progress
) -> ImportReport:
    """Stores an unsaved import, and runs it. It is removed again if a file needs an answer."""
    batch.title = title_for([source.within or source.name for source in sources])
    batch.state = Import.State.STARTED
    batch.save()
    audit(actor, gettext_noop("Import files"), batch)
    report = run_import(batch, sources, progress)
    if report.needs_answer:
        batch.delete()
    else:
        _save_report(batch, report, Import.State.DONE)
    return report


def preview(job: Job, progress: Progress) -> dict[str, int]:
    batch = _import_of(job, Import.State.DRAFT)
    report = run_import(batch, uploaded_sources(batch), progress, dry_run=True)
    return _save_report(batch, report, Import.State.DRAFT)


def import_uploads(job: Job, progress: Progress) -> dict[str, int]:
    batch = _import_of(job, Import.State.STARTED, Import.State.DONE)
    if batch.state == Import.State.STARTED:
        report = run_import(batch, uploaded_sources(batch), progress)
        if report.needs_answer:
            _save_report(batch, report, Import.State.DRAFT)
            raise unanswered(batch)
        _save_report(batch, report, Import.State.DONE)
    _drop_uploads(batch)
    return (batch.summary or {})["counts"]


def undo(job: Job, progress: Progress) -> dict[str, int]:
    batch = _import_of(job, *Import.State)
    counts = revert_import(batch, progress)
    _drop_uploads(batch)
    return counts


def _import_of(job: Job, *states: Import.State) -> Import:
    """The job's import, which must be in one of `states`: an old job can be resumed too late."""
    batch = job.project.imports.filter(job=job, state__in=states).first()
    if batch is None:
        raise InputError("This import has been changed or removed since.")
    return batch


def uploaded_sources(batch: Import) -> Iterator[Source]:
    for upload in sorted(batch.uploads.all(), key=lambda upload: (upload.path, upload.pk)):
        first, _, rest = upload.path.partition("/")
        opener = functools.partial(local_copy, upload.stored)
        yield Source(rest or first, upload.size, opener, within=first if rest else "")


def _save_report(batch: Import, report: ImportReport, state: Import.State) -> dict[str, int]:
    batch.state, batch.summary = state, report.summary()
    current = Import.objects.filter(pk=batch.pk, job=batch.job)
    if current.exists():  # Not if the admin has asked for another preview meanwhile.
        with scratch_folder() as folder:
            with (folder / "report").open("w", encoding=ENCODING, newline="") as stream:
                report.write(stream)
            store(batch.report_name, folder / "report")
        current.update(state=state, summary=batch.summary)
    return batch.summary["counts"]


def _drop_uploads(batch: Import) -> None:
    remove_folder(f"{batch.folder}/uploads")
    batch.uploads.all().delete()


def run_import(
    batch: Import, sources: Iterable[Source], progress: Progress, *, dry_run: bool = False
) -> ImportReport:
    """Imports the files and returns the report; bad files are skipped.

    A dry run saves nothing, and neither does a run in which a label file needs an answer.
    """
    report = ImportReport()
    with ExitStack() as stack:
        files = sort_by_kind(sources, stack, report, batch)
        label_bytes = 0 if dry_run else sum(source.size for source in files["labels"])
        pool = stack.enter_context(segmenting_pool(label_bytes))
        stored, arriving = StoredClips(batch.project), [source.path for source in files["media"]]
        with fewer_garbage_collections():
            tables, clips = read_tables(batch, files["labels"], arriving, stored, report, progress)
        dry_run = dry_run or report.needs_answer
        if not dry_run and any(table.has_events for table in tables.values()):
            _make_timed(batch)
        enlarge_page_cache()
        run = _Run(ChangeWriter(batch, report, dry_run), tables, stored, pool, progress, len(clips))
        has_parts = any(table.has_parts for table in tables.values())
        if arriving or (has_parts and batch.project.clips.with_audio().exists()):
            run.import_round(clips.as_one_round(), files["media"])  # Cutting needs them together.
        else:
            stack.enter_context(fewer_garbage_collections())
            for number, each in enumerate(clips.rounds()):
                if number:
                    report.begin_round()
                run.import_round(each)
    if not dry_run:
        refresh_statistics(Clip, Caption, ImportedClip)
    if tables and not dry_run:
        assess_clips(batch.project.clips.all())  # New captions change the others' similarity.
    return report


@dataclass
class _Run:
    """Imports one round after another."""

    writer: ChangeWriter
    tables: Mapping[int, LabelTable]
    stored: StoredClips
    pool: Executor
    progress: Progress
    total: int  # Of `NamedClip`s.
    transactions: int = 0
    # Clips that share a key with an earlier one, and wait so that ids follow the files' order.
    waiting: list[Change] = field(default_factory=list)

    def import_round(self, own: Round, sources: Sequence[Source] = ()) -> None:
        writer, batch, report = self.writer, self.writer.batch, self.writer.report
        clips = [clip for clip in own.clips if clip.file in self.tables]
        ids = self.stored.related_to(chain(own.names(), (source.path for source in sources)))
        if sources:  # A recording may have the content of any other.
            ids.update(batch.project.clips.exclude(content_hash="").values_list("pk", flat=True))
        catalogue = Catalogue(batch.project, ids)
        recordings = _skip_own_exports(sources, clips, catalogue, report)
        recorded = self._save_recordings(recordings, clips, catalogue) if recordings else []
        labelled = Matcher(catalogue, batch.scene, report).match(self.tables, clips)
        changes = sorted([*self.waiting, *labelled], key=attrgetter("position"))
        self.waiting = [change for change in changes if change.position >= own.end]
        self._save_labels([change for change in changes if change.position < own.end])
        places = {change.name: change.place for change in (*recorded, *labelled)}
        cutter = PartCutter(batch.project, catalogue, report, writer.dry_run)
        self._save_media(cutter.changes(places, self.progress))
        _report_gaps_and_duplicates(batch, catalogue, recorded, labelled, report)

    def _save_recordings(
        self, sources: Sequence[Source], clips: Sequence[NamedClip], catalogue: Catalogue
    ) -> list[Change]:
        batch, parts = self.writer.batch, (clip.facts.part for clip in clips)
        timed = {part.recording for part in parts if part and part.end}
        named = timed.union(clip.name for clip in clips)
        importer = RecordingImporter(batch, catalogue, self.writer, self.progress)
        recorded = self._save_media(importer.changes(sources, named, timed))
        remove_unused_media(batch.project, () if self.writer.dry_run else importer.refused_hashes)
        return recorded

    def _save_media(self, units: Iterable[list[Change]]) -> list[Change]:
        saved: list[Change] = []
        for changes in _grouped(units, RECORDINGS_AT_ONCE):
            self.writer.save(changes, {})
            saved += changes
        return saved

    def _save_labels(self, labelled: Sequence[Change]) -> None:
        dry_run = self.writer.dry_run
        groups = list(_grouped(([change] for change in labelled), ROWS_AT_ONCE))
        texts = ({own_text(label) for change in each for label in change.labels} for each in groups)
        blank = (dict.fromkeys(group, "") for group in texts)
        tokenized = blank if dry_run else self.pool.map(words_of, texts)
        for changes, words in zip(groups, tokenized, strict=True):
            self.writer.save(changes, words)
            self.transactions += 1
            if not dry_run and self.transactions in REFRESH_AFTER:
                refresh_statistics(Clip)
            self.progress("Adding labels", changes[-1].position + 1, self.total)


@transaction.atomic
def _make_timed(batch: Import) -> None:
    if Project.objects.filter(pk=batch.project_id, is_timed=False).update(is_timed=True):
        batch.project.is_timed = batch.made_timed = True
        batch.save(update_fields=["made_timed"])


def _skip_own_exports(
    recordings: Sequence[Source],
    clips: Sequence[NamedClip],
    catalogue: Catalogue,
    report: ImportReport,
) -> list[Source]:
    """Drops recordings that the project exported itself, which their `clips.csv` identifies."""
    for clip in clips:
        if (original := clip.facts.original) and catalogue.hashes.get(original[0]) == original[1]:
            catalogue.aliases[clip.name] = original[0]
    others = []
    for source in recordings:
        if own := next(filter(None, map(catalogue.aliases.get, path_tails(source.path))), None):
            report.add_once(Outcome.RECORDING_PRESENT, Place(source.path), own)
        else:
            others.append(source)
    return others


def sort_by_kind(
    sources: Iterable[Source], stack: ExitStack, report: ImportReport, batch: Import
) -> dict[str, list[Source]]:
    """The files under `media` and `labels`, with those in zips, which `stack` keeps open."""
    files: dict[str, list[Source]] = {"media": [], "labels": []}
    seen: set[str] = set()

    def keep(given: Source, kind: str) -> None:
        source = given.with_unique_path(seen)
        seen.add(source.path)
        if source.path in batch.left_out:
            report.add(Outcome.IGNORED, Place(source.path), detail=_("You left it out."))
            return
        if source.path != given.path:
            detail = _("Two files are called %(name)s. The second comes in as %(path)s.")
            names = {"name": given.path, "path": source.path}
            report.add(Outcome.WARNING, Place(source.path), detail=detail % names)
        files[kind].append(source)

    def add(source: Source, *, may_be_zip: bool) -> None:
        place = Place(source.path)
        try:
            check_size(source.path, source.size)
            if source.suffix == ".zip" and may_be_zip:
                for entry in unzipped(source, stack, report, batch.encoding):
                    if not entry.is_system_file:
                        add(entry, may_be_zip=False)
            elif kind := source.kind():
                keep(source, kind)
            else:
                report.add(Outcome.IGNORED, place)
        except InputError as error:
            report.add(Outcome.REFUSED, place, detail=error)

    for source in sources:
        if not source.is_system_file:
            add(source, may_be_zip=True)
    for path in sorted(set(batch.left_out) - seen):
        detail = _("There is no file %(name)s in this import to leave out.") % {"name": path}
        report.add(Outcome.WARNING, Place(path), detail=detail)
    if not seen and not any(report.lines(Outcome.REFUSED)):
        report.add(
            Outcome.REFUSED, Place(""), detail=_("There is no recording or label file here.")
        )
    return files


def _grouped(units: Iterable[list[Change]], size: int) -> Iterator[list[Change]]:
    group: list[Change] = []
    rows = 0
    for changes in units:
        group += changes
        for change in changes:
            rows += 1 + len(change.labels)
        if rows >= size:
            yield group
            group, rows = [], 0
    if group:
        yield group


def _report_gaps_and_duplicates(
    batch: Import,
    catalogue: Catalogue,
    recorded: Sequence[Change],
    labelled: Sequence[Change],
    report: ImportReport,
) -> None:
    for change in labelled:
        if not catalogue.hashes[change.name]:
            report.add_once(Outcome.WITHOUT_MEDIA, change.place, change.name)
    if not recorded:
        return
    captioned = {change.name for change in labelled if change.labels}
    with_captions = batch.project.clips.filter(Exists(Caption.objects.filter(clip=OuterRef("pk"))))
    for some in batched((change.name for change in recorded), IDS_IN_A_QUERY):
        captioned.update(with_captions.filter(name__in=some).values_list("name", flat=True))
    for change in recorded:
        if change.name not in captioned and not report.has(Outcome.CUT, change.name):
            report.add_once(Outcome.WITHOUT_LABELS, change.place, change.name)
        first = catalogue.by_content[catalogue.hashes[change.name]][0]
        if first != change.name:
            detail = _("%(name)s has the same sound as %(other)s.")
            names = {"name": change.name, "other": first}
            report.add_once(Outcome.DUPLICATE, change.place, change.name, detail % names)
