"""Works out what a comparison will do. The command, the preview and the action share this plan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from django.db.models import Q, QuerySet

from annotation.importing.given_files import Source
from captioning.captioners.choices import Choice, choose, find_run, require_unchanged
from captioning.captioners.clips import require_same_model
from captioning.models import System
from captioning.systems import is_reserved
from earmark.errors import InputError
from earmark.events import Event, events_from_json
from earmark.files.candidates import Candidates, keep_spans_within, match_candidates
from earmark.files.label_rows import LabelFile
from earmark.files.recordings import recordings_of
from earmark.messages import Message, phrase
from evaluation.comparing.clips import ExpectedClip, changed_recording, expected_clips
from evaluation.comparing.files import (
    REFERENCES,
    SYSTEM,
    CaptionFile,
    are_timed,
    language_of,
    systems_in,
)
from evaluation.models import Audit, Study
from evaluation.scoring.uploads import uploaded_scores
from evaluation.studies.kinds import KINDS, kind_of
from evaluation.studies.lifecycle import MAX_SYSTEMS
from evaluation.studies.progress import counted_sheets, visible_clips
from evaluation.studies.sizing import Size, Sizer
from projects.languages import language_name, validate_language
from projects.models import Project

MEASURED_CLIPS = 20  # Their mean duration tells how long a sheet takes.
ROWS_NAMED = 2  # Of a file's rows that have the same fault.


@dataclass(frozen=True)
class Choices:
    """What the admin has chosen. The plan fills in whatever is empty."""

    kind: str = ""
    preset: str | None = None  # A key of the kind's `presets`.
    clips: int | None = None
    evaluators_per_clip: int | None = None
    language: str = ""
    captioners: Sequence[str] = ()  # Those that stand in for a file, by their keys.
    is_timed: bool = False  # Whether to compare timed captions, whatever the files suggest.


@dataclass
class PlannedSystem:
    name: str
    captions: dict[str, str]  # By clip. A captioner's are still empty.
    file: CaptionFile | None = None
    labels: LabelFile | None = None
    captioner: Choice | None = None
    stored: System | None = None  # The project's system with these very captions.
    events: dict[str, tuple[Event, ...]] = field(default_factory=dict)  # Of the clips with any.


@dataclass
class ComparisonPlan:
    project: Project
    recordings: Sequence[Source]
    files: Sequence[CaptionFile]
    choices: Choices
    language: str = ""
    clips: dict[str, ExpectedClip] = field(default_factory=dict)
    systems: list[PlannedSystem] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    error: InputError | None = None  # Why no system can be added.

    study: Study | None = None  # Unsaved, unless the project has this study already.
    study_error: InputError | None = None  # Why there is none.
    size: Size | None = None
    difference: float | None = None  # The smallest that it is likely to find.

    def files_of(self, role: str) -> list[CaptionFile]:
        return [file for file in self.files if file.role == role]

    @property
    def audible_clips(self) -> dict[str, ExpectedClip]:
        return {name: clip for name, clip in self.clips.items() if clip.is_audible}

    @property
    def described_clips(self) -> dict[str, ExpectedClip]:
        """The audible clips that every system so far has a caption for."""
        clips = self.audible_clips.items()
        return {n: clip for n, clip in clips if all(n in each.captions for each in self.systems)}

    @property
    def audited(self) -> CaptionFile | None:
        """The file of which only a sample was read, if there is one."""
        return next((file for file in self.files if file.sample), None)

    @property
    def new_recordings(self) -> list[Source]:
        present = {c.recording.path for c in self.clips.values() if c.recording and c.content_hash}
        return [each for each in self.recordings if each.path not in present]

    def check(self, *, with_study: bool = True) -> None:
        """Raises the first reason why the plan cannot be carried out."""
        errors = [*(file.error for file in self.files), self.error]
        if error := next(filter(None, errors), self.study_error if with_study else None):
            raise error


def make_plan(
    project: Project, recordings: Sequence[Source], files: Sequence[CaptionFile], choices: Choices
) -> ComparisonPlan:
    """Stores nothing, and notes what is wrong instead of raising. The project may be unsaved."""
    plan = ComparisonPlan(project, recordings, files, choices)
    _plan_timing(plan)
    try:
        _plan_clips(plan)
        _plan_systems(plan)
    except InputError as error:
        plan.error = error
    if not (plan.error or any(file.error for file in files)):
        try:
            _plan_study(plan)
        except InputError as error:
            plan.study_error = error
    return plan


def _plan_timing(plan: ComparisonPlan) -> None:
    """An empty project becomes timed if the files are. In a timed one, times are events."""
    project = plan.project
    is_empty = not (project.pk and project.clips.exists())
    project.is_timed |= plan.choices.is_timed or (is_empty and are_timed(plan.files))
    for file in plan.files:
        if project.is_timed and file.timed:
            file.labels, file.error = file.timed, None


def _plan_clips(plan: ComparisonPlan) -> None:
    project, read = plan.project, [file.labels for file in plan.files if file.labels]
    languages = {labels.name: language_of(labels, project.language) for labels in read}
    plan.language = plan.choices.language or next(iter(languages.values()), project.language)
    validate_language(plan.language)
    references = [file.labels for file in plan.files_of(REFERENCES) if file.labels]
    plan.clips = expected_clips(project, plan.recordings, references, plan.language)
    if not plan.choices.language and len(set(languages.values())) > 1:
        raise InputError(
            "The captions seem to be in different languages: %(files)s. Name their language.",
            files=", ".join(f"{name} ({language_name(code)})" for name, code in languages.items()),
        )
    audible = plan.audible_clips
    if not audible:
        raise InputError("There are no recordings yet. Add the audio that the captions describe.")
    if references and not any(clip.is_in_references for clip in audible.values()):
        raise InputError(
            "The references in %(name)s are for other clips. They have names such as %(theirs)s, "
            "and the recordings such as %(clip)s.",
            name=references[0].name,
            theirs=next(iter(references[0].clips), "–"),
            clip=next(iter(audible)),
        )
    if changed := changed_recording(plan.clips):
        raise InputError(
            "%(file)s differs from the project's recording of that name, which listeners would "
            "hear instead. Rename it, or compare in a new project.",
            file=changed.path,
        )


def _plan_systems(plan: ComparisonPlan) -> None:
    for name, file, labels in systems_in(plan.files_of(SYSTEM)):
        try:
            plan.systems.append(_system_from_file(plan, name, file, labels))
        except InputError as error:
            file.error = error
    plan.systems += [
        _system_from_captioner(plan, key) for key in dict.fromkeys(plan.choices.captioners)
    ]
    for system in plan.systems:
        if system.stored:
            system.name = system.stored.name
        elif _systems_named(plan, system.name):
            text = phrase(
                "The project has a system %(name)s with other captions. It stays, with any votes, "
                "and the new one gets a number after its name."
            )
            plan.warnings.append(Message(text, name=system.name))
        elif is_reserved(system.name):
            text = phrase(
                "Results keep the name %(name)s for references or controls, so this system gets a "
                "number after it. If people wrote its captions, give them as references."
            )
            plan.warnings.append(Message(text, name=system.name))
    if not (plan.systems or plan.files_of(SYSTEM)):
        raise InputError("There is nothing to compare yet. Add a file of captions for each system.")
    if len(plan.systems) > MAX_SYSTEMS:
        raise InputError("A study needs from 1 to %(most)s systems.", most=MAX_SYSTEMS)


def _system_from_file(
    plan: ComparisonPlan, name: str, file: CaptionFile, labels: LabelFile
) -> PlannedSystem:
    parts = {clip: each.part for clip, each in plan.clips.items()}
    found = match_candidates(labels, plan.clips, parts)
    if not any(found.captions.values()):
        raise InputError("%(name)s has no captions.", name=labels.name)
    keep_spans_within(labels, found, {c: plan.clips[c].duration for c in found.captions})
    plan.warnings += _first_of_each_cause(found.warnings, labels.name)
    captions = {clip: label.caption if label else "" for clip, label in found.captions.items()}
    system = PlannedSystem(name, captions, file, labels)
    system.events = {c: x.events for c, x in found.captions.items() if x and x.events}
    same = (each for each in _systems_named(plan, name) if _has_same_content(each, system, found))
    system.stored = next(same, None)
    return system


def _first_of_each_cause(warnings: Sequence[Message], name: str) -> Iterator[Message]:
    """A file's first few warnings of each cause, so that many rows do not hide other warnings."""
    counts: Counter[str] = Counter()
    for warning in warnings:
        cause = warning.details.get("cause")
        template = (cause if isinstance(cause, Message) else warning).template
        counts[template] += 1
        if counts[template] <= ROWS_NAMED:
            yield warning
    if more := sum(max(0, count - ROWS_NAMED) for count in counts.values()):
        yield Message("%(name)s: more rows like these: %(count)s.", name=name, count=f"{more:,}")


def _systems_named(plan: ComparisonPlan, name: str) -> QuerySet[System]:
    """The project's systems of this name, also with a number after it, the newest first."""
    if not plan.project.pk:
        return System.objects.none()
    is_named = Q(name=name) | Q(name__startswith=f"{name} (")
    return plan.project.systems.filter(is_named, language=plan.language).order_by("-pk")


def _has_same_content(system: System, planned: PlannedSystem, found: Candidates) -> bool:
    """Whether a stored system has the captions, events and scores that a file has."""
    if dict(system.captions.values_list("clip__name", "text")) != planned.captions:
        return False
    timed = system.captions.exclude(events=[]).values_list("clip__name", "events")
    if {clip: events_from_json(events) for clip, events in timed} != planned.events:
        return False
    stored = {clip: own for clip, own in uploaded_scores(system).items() if own}
    return stored == {clip: own for clip, own in found.scores.items() if own}


def _system_from_captioner(plan: ComparisonPlan, key: str) -> PlannedSystem:
    """A captioner is asked only about the clips that the files describe, since it may cost money.

    Its earlier system will do if that covers them, and nothing has changed.
    """
    project = plan.project
    if key.startswith("run:") and not project.pk:
        raise InputError("There is no run %(number)s.", number=key.removeprefix("run:"))
    choice, run = choose(project, key, plan.language), find_run(project, key)
    clips = plan.described_clips
    system = PlannedSystem(run.name if run else key, dict.fromkeys(clips, ""), captioner=choice)
    earlier = _systems_named(plan, system.name).filter(captioner=key).first()
    if earlier and clips.keys() <= {*earlier.captions.values_list("clip__name", flat=True)}:
        captioner = choice.open(project)
        try:
            require_unchanged(captioner, earlier.details)
            require_same_model(captioner, earlier.captions.exclude(text=""))
        except InputError:
            return system
        system.stored = earlier
    return system


def _plan_study(plan: ComparisonPlan) -> None:
    choices, systems = plan.choices, plan.systems
    judged = dict(sorted(plan.described_clips.items()))
    study = _new_study(plan, any(clip.has_references for clip in judged.values()))
    if len(systems) == 1 and study.kind == "pairs":
        judged = {name: clip for name, clip in judged.items() if clip.has_references}
    _check_clips(plan, study, list(judged))
    recordings = recordings_of((name, clip.source) for name, clip in judged.items())
    seconds = fmean(clip.seconds() for clip in [*judged.values()][:MEASURED_CLIPS])
    sides = len(systems) + bool(study.references_shown)
    sizer = Sizer(study, sides, len(set(recordings.values())), seconds)
    clips = len(judged) if plan.audited else choices.clips
    plan.size = size = sizer.size(len(judged), clips, choices.evaluators_per_clip)
    plan.difference = sizer.smallest_difference(size)
    study.evaluators_per_clip, study.check_decoys = size.evaluators_per_clip, size.clips > 1
    plan.study = _earlier_study(plan, study, size) or study


def _new_study(plan: ComparisonPlan, has_references: bool) -> Study:
    """An unsaved study with hidden checks, which stops by itself if it compares anything."""
    count, preset = len(plan.systems), plan.choices.preset
    kind = KINDS[plan.choices.kind or ("pairs" if count > 1 and not preset else "scale")]
    if preset and preset not in kind.presets:
        raise InputError("Only a study with a scale can ask that question.")
    study = Study(
        kind=kind.name,
        criteria=kind.completed(kind.presets[preset].criteria if preset else []),
        references_shown=kind.references_shown * has_references,
        check_decoys=True,
        check_repeats=True,
        stops_early=count + has_references > 1,
    )
    kind_of(study).check(study, count)
    return study


def _check_clips(plan: ComparisonPlan, study: Study, judged: Sequence[str]) -> None:
    if not judged:
        raise InputError(
            "No clip can be judged. A clip needs its sound and a caption from every system."
        )
    from_files = [system for system in plan.systems if system.file]
    is_alike = all(
        len({(each.captions[name], each.events.get(name)) for each in from_files}) == 1
        for name in judged
    )
    if is_alike and len(from_files) == len(plan.systems) > 1 and not study.references_shown:
        names = ", ".join(system.name for system in from_files)
        raise InputError("These systems have the same captions throughout: %(names)s.", names=names)
    if not plan.audited and (lacking := len(plan.audible_clips) - len(judged)):
        text = phrase("Recordings left out because not every system describes them: %(count)s.")
        plan.warnings.append(Message(text, count=lacking))
    if (plan.choices.clips or 0) > len(judged):
        text = phrase("Only %(count)s clips can be judged, so the study takes them all.")
        plan.warnings.append(Message(text, count=len(judged)))


def _earlier_study(plan: ComparisonPlan, wanted: Study, size: Size) -> Study | None:
    """The study that the same files and choices opened before, unless it closed without a vote."""
    systems = {system.stored and system.stored.pk for system in plan.systems}
    if None in systems:
        return None
    alike = plan.project.studies.filter(kind=wanted.kind, references_shown=wanted.references_shown)
    for study in alike.prefetch_related("systems"):
        if (
            set(study.system_ids) == systems
            and study.criteria[0]["key"] == wanted.criteria[0]["key"]
            and _has_size(study, size, plan.choices)
            and _audits_same_file(study, plan)
            and (not study.closed_at or counted_sheets(study).exists())
        ):
            return study
    return None


def _audits_same_file(study: Study, plan: ComparisonPlan) -> bool:
    """False if the study audits another file, which may have given the same sample."""
    sample, audit = plan.audited and plan.audited.sample, Audit.of(study)
    return not (sample and audit) or (audit.seed, audit.rows) == (sample.seed, sample.rows)


def _has_size(study: Study, size: Size, choices: Choices) -> bool:
    """Clips that were flagged or excluded since change the plan, but do not make another study."""
    own = study.clips.count(), study.evaluators_per_clip
    if visible_clips(study).count() < own[0]:
        return choices.clips in (None, own[0]) and choices.evaluators_per_clip in (None, own[1])
    return own == (size.clips, size.evaluators_per_clip)
