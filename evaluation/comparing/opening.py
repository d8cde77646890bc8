"""Carries out a comparison's plan: imports, adds the systems, and opens the study with its link.

Each step passes over what is there already, so running it again goes on where it stopped.
"""

from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from annotation.importing.actions import unsaved_import
from annotation.importing.pipeline import import_sources
from annotation.importing.report import WARNINGS, Outcome
from annotation.models import Import
from captioning.captioners.jobs import start_system
from captioning.models import System
from earmark.errors import InputError
from earmark.files.grids import places_of
from earmark.progress import Progress
from evaluation.audits.actions import record_audit
from evaluation.comparing.files import REFERENCES, SYSTEM
from evaluation.comparing.plan import ComparisonPlan, PlannedSystem, make_plan
from evaluation.models import Leaderboard, Study
from evaluation.recruiting.crowd import listener_link, open_listener_link
from evaluation.scoring.leaderboards import leaderboards_with, score_systems
from evaluation.scoring.uploads import add_file_as_system
from evaluation.studies.lifecycle import open_study
from projects.errors import explain
from projects.jobs.inline import jobs_run_here
from projects.models import Member, Role


@dataclass
class Comparison:
    plan: ComparisonPlan  # As it was once the files were in the project.
    systems: list[System]
    warnings: list[str] = field(default_factory=list)
    study: Study | None = None
    is_new: bool = False  # Whether the study was opened just now.
    leaderboard: Leaderboard | None = None  # Its scoring may still be queued.


def carry_out(
    *,
    actor: Member,
    plan: ComparisonPlan,
    options: Import,
    progress: Progress,
    with_study: bool = True,
) -> Comparison:
    """`options` has the encoding and the columns with which the plan's files were read."""
    actor.require(Role.ADMIN)
    plan.check(with_study=with_study)
    if plan.project.is_timed:
        actor.project.is_timed = True
        actor.project.save(update_fields=["is_timed"])
    warnings = _import(actor, plan, options, progress)
    # Again, on the clips as they are now: a recording may have turned out to be damaged.
    choices = replace(plan.choices, language=plan.language)
    plan = make_plan(actor.project, [], plan.files_of(SYSTEM), choices)
    plan.check(with_study=with_study)
    systems = [each.stored or _add(actor, plan, each, progress) for each in plan.systems]
    done = Comparison(plan, systems, [*warnings, *map(explain, plan.warnings)])
    if with_study and plan.study:
        done.is_new = plan.study.pk is None
        done.study = _open(actor, plan, plan.study, systems)
        if (file := plan.audited) and file.sample:
            with file.source.open() as path:
                record_audit(actor=actor, study=done.study, sample=file.sample, path=path)
    earlier = leaderboards_with(systems[-1]).first() if done.study and not done.is_new else None
    is_scored = earlier and earlier.is_current and {*systems} <= {*earlier.systems}
    done.leaderboard = earlier if is_scored else score_systems(actor=actor, systems=systems)
    return done


def _import(actor: Member, plan: ComparisonPlan, options: Import, progress: Progress) -> list[str]:
    """Imports the new recordings and the references, and returns the warnings."""
    references = [file.source for file in plan.files_of(REFERENCES)]
    if not (sources := [*plan.new_recordings, *references]):
        return []
    batch = unsaved_import(actor=actor, language=plan.language, encoding=options.encoding)
    for file in plan.files_of(REFERENCES):
        assert file.labels
        mapping, where = options.answers_for(path := file.source.path)
        # The answers may be for several files, so the import is told what they came to for this.
        found, header = file.labels.columns, [column.heading for column in file.labels.previews]
        batch.columns[path] = dict.fromkeys(found.left, "") | {**found.read} if mapping else {}
        batch.where[path] = {h: own for h, own in where.items() if places_of(header, h.rstrip("!"))}
    report = import_sources(actor=actor, batch=batch, sources=sources, progress=progress)
    refused = list(report.lines(Outcome.REFUSED))
    if causes := [line.detail for line in refused if line.file in batch.columns]:
        raise InputError("%(cause)s", cause=" ".join(causes))
    if refused and not actor.project.clips.offerable().exists():
        raise InputError("%(cause)s", cause=refused[0].detail)
    return [line.detail for line in report.lines(Outcome.REFUSED, *WARNINGS)]


def _add(actor: Member, plan: ComparisonPlan, system: PlannedSystem, progress: Progress) -> System:
    if system.labels:
        return add_file_as_system(
            actor=actor, labels=system.labels, name=system.name, language=plan.language, score=False
        )[0]
    assert system.captioner
    clips = actor.project.clips.values_list("name", "pk")
    ids = [pk for name, pk in clips if name in system.captions]
    with jobs_run_here(progress):
        job = start_system(
            actor=actor, choice=system.captioner, name=system.name, clip_ids=ids, score=False
        )
    return actor.project.systems.get(job=job)


def _open(actor: Member, plan: ComparisonPlan, study: Study, systems: list[System]) -> Study:
    assert plan.size
    if study.pk is None:
        study.name = _("Study %(number)s") % {"number": actor.project.studies.count() + 1}
        open_study(actor=actor, study=study, systems=systems, clips=plan.size.clips)
    if listener_link(study) is None:  # One that an admin has closed stays closed.
        open_listener_link(actor=actor, study=study, sheets_each=plan.size.sheets_each)
    return study
