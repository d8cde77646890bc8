"""The jobs that preview a comparison of uploaded files, and carry it out."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import starmap
from typing import Any

from annotation.importing.given_files import Source
from annotation.importing.label_files import question_as_json
from annotation.importing.pipeline import sort_by_kind, uploaded_sources
from annotation.importing.report import ImportReport, Outcome
from annotation.models import Import
from earmark.errors import InputError
from earmark.files.choosing import AmbiguousFileError
from earmark.files.clip_names import without_suffix
from earmark.files.labels import sidecar_stem
from earmark.messages import Message, phrase
from earmark.progress import Progress
from evaluation.comparing.files import CaptionFile, read_file
from evaluation.comparing.jobs import LEFT_OUT
from evaluation.comparing.opening import carry_out
from evaluation.comparing.plan import Choices, ComparisonPlan, make_plan
from evaluation.comparing.sampling import Recordings, read_sample
from evaluation.studies.progress import tally
from projects.errors import explain, explain_first
from projects.files import remove_folder
from projects.models import Job, Project

MAX_FILES = 12  # A browser may send a thousand fields.


def preview(job: Job, progress: Progress) -> dict[str, Any]:
    with _planned(job, job.project, progress) as (_batch, plan, notes):
        study, error = plan.study, plan.error or plan.study_error
        is_pairs = study and study.kind == "pairs"
        return {
            "recordings": len(plan.recordings),
            "new_recordings": len(plan.new_recordings),
            "files": [_described(file, plan) for file in plan.files],
            "systems": [system.name for system in plan.systems],
            "language": plan.language,
            "audited_rows": plan.audited and plan.audited.sample and plan.audited.sample.rows,
            "warnings": [*notes, *map(explain, plan.warnings)],
            "error": explain(error) if error else "",
            "can_add": not (plan.error or any(file.error for file in plan.files)),
            "size": plan.size and asdict(plan.size),
            "difference": plan.difference,
            "win_rate": plan.difference and is_pairs and round(50 + 100 * plan.difference),
            "study": study
            and {
                "kind": study.kind,
                "questions": [each["question"] for each in study.criteria],
                "has_references": bool(study.references_shown),
                "stops_early": study.stops_early,
                "sheets_done": tally(study).done if study.pk else None,
            },
        }


def compare(job: Job, progress: Progress) -> dict[str, Any]:
    actor, with_study = job.actor, job.arguments["with_study"]
    project = actor.project
    with _planned(job, project, progress) as (batch, plan, _notes):
        plan.check(with_study=with_study)
        if not project.clips.exists():  # It was made before any file had been read.
            project.language = plan.language
            project.save(update_fields=["language"])
        done = carry_out(
            actor=actor, plan=plan, options=batch, progress=progress, with_study=with_study
        )
    remove_folder(batch.folder)
    batch.delete()
    previewed = set(map(explain, plan.warnings))
    return {
        "study": done.study and done.study.pk,
        "systems": [system.name for system in done.systems],
        "warnings": explain_first(each for each in done.warnings if each not in previewed),
    }


@contextmanager
def _planned(
    job: Job, project: Project, progress: Progress
) -> Iterator[tuple[Import, ComparisonPlan, list[str]]]:
    """The uploads, their plan, and why any were passed over. Zips stay open inside the block."""
    batch = project.imports.filter(job=job, state=Import.State.DRAFT).first()
    if batch is None:
        raise InputError("This import has been changed or removed since.")
    progress("Reading label files", 0, 0)
    report, roles = ImportReport(), job.arguments["roles"]
    with ExitStack() as stack:
        found = sort_by_kind(uploaded_sources(batch), stack, report, batch)
        notes = [x.detail for x in report.lines(Outcome.REFUSED, Outcome.WARNING)]
        tables = _tables(found["labels"], found["media"])
        if unread := tables[MAX_FILES:]:
            text = phrase("Only %(most)s files of captions are read at once. Left out: %(count)s.")
            notes.append(explain(Message(text, most=MAX_FILES, count=len(unread))))
        choices = Choices(**job.arguments["choices"])
        given = [(each, roles.get(each.path, "")) for each in tables[:MAX_FILES]]
        used, drawn = [(each, role) for each, role in given if role != LEFT_OUT], None
        if len(used) == 1 and not choices.captioners and job.arguments.get("with_study", True):
            audio = Recordings(found["media"], project)
            drawn = read_sample(*used[0], batch, audio, choices.clips, progress)

        def read(source: Source, role: str) -> CaptionFile:
            if role == LEFT_OUT:
                return CaptionFile(source, role)
            return drawn[0] if drawn else read_file(source, role, batch)

        files, recordings = [*starmap(read, given)], drawn[1] if drawn else found["media"]
        yield batch, make_plan(project, recordings, files, choices), explain_first(notes)


def _tables(labels: Sequence[Source], recordings: Sequence[Source]) -> list[Source]:
    """The files that may be about many clips: not a folder's notes, nor a recording's sidecar."""
    stems = {stem for each in recordings for stem in (each.path, without_suffix(each.path))}
    tables = (each for each in labels if not (each.within and each.suffix in (".txt", ".md")))
    return [x for x in tables if x.suffix == ".csv" or sidecar_stem(x.path) not in stems]


def _described(file: CaptionFile, plan: ComparisonPlan) -> dict[str, Any]:
    """How the file was understood, with what the column chooser needs."""
    shown: dict[str, Any] = {"name": file.source.path, "role": file.role}
    if file.labels:
        shown["columns"] = [column._asdict() for column in file.labels.previews]
        shown["clips"] = len(file.labels.clips)
        shown["example"] = next((label.caption[:200] for label in file.labels.labels), "")
    if own := [system for system in plan.systems if system.file is file]:
        shown["clips"] = max(len(system.captions) for system in own)
        shown["systems"] = [system.name for system in own]
        shown["is_stored"] = all(system.stored for system in own)
    if isinstance(file.error, AmbiguousFileError):
        shown |= question_as_json(file.error)
    return shown | {"error": explain(file.error) if file.error else ""}
