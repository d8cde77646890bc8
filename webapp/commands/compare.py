"""`earmark compare`: from recordings and files of captions to a link for listeners."""

import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import click
from django.db import transaction

from annotation.crowds.links import entry_path
from annotation.importing.given_files import Source, local_sources, recording_names
from annotation.importing.pipeline import sort_by_kind
from annotation.importing.report import ImportReport, Outcome
from annotation.models import Import
from earmark.errors import InputError
from earmark.files.choosing import parse_mapping, parse_where
from earmark.files.labels import check_headings
from earmark.files.values import usual_code
from earmark.runtime.processes import child_command
from earmark.scoring.findings import Findings
from earmark.scoring.tables import scores_table
from earmark.services.captioners.config import read_config
from evaluation.comparing.files import REFERENCES, SYSTEM, CaptionFile, read_file
from evaluation.comparing.opening import Comparison, carry_out
from evaluation.comparing.plan import Choices, ComparisonPlan, make_plan
from evaluation.comparing.sampling import Recordings, read_sample
from evaluation.models import Study
from evaluation.recruiting.crowd import listener_link
from evaluation.studies.kinds import KINDS
from evaluation.studies.kinds.scale import SCALE_PRESETS
from evaluation.studies.progress import tally
from projects.accounts.tokens import issue_set_up_link, issue_sign_in_link
from projects.models import Member, Project, Role, User
from projects.people.members import enrol
from projects.setup.actions import create_project, free_slug
from webapp.commands.operating import running_jobs
from webapp.commands.serving import address_options, listen, run_server
from webapp.commands.study import name_and_id
from webapp.site import full_address, is_served
from webapp.terminal import (
    column_option,
    json_option,
    print_json,
    print_note,
    print_scores,
    warn,
    warn_of_first,
)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--candidates",
    multiple=True,
    required=True,
    metavar="FILE|CAPTIONER",
    help="One system's captions, or a name in captioners.toml. Repeat it for each system.",
)
@click.option(
    "--references",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="What people wrote. It joins the study, and gives automatic scores.",
)
@click.option("--project", "slug", default="", help="The project to add to, or to create.")
@click.option("--kind", type=click.Choice(list(KINDS)), help="[default: pairs, or scale for one]")
@click.option("--preset", type=click.Choice(list(SCALE_PRESETS)), help="What a scale asks.")
@click.option("--clips", type=click.IntRange(1), help="[default: by the planner; 300 for an audit]")
@click.option("--evaluators-per-clip", type=click.IntRange(1, 50), help="[default: 3 to 6]")
@click.option(
    "--timed", "is_timed", is_flag=True, help="Compare events. [default: if the files have them]"
)
@click.option("--language", default="", help="[default: that of the captions]")
@click.option("--encoding", default="", help="Of the files of captions. [default: recognised]")
@column_option
@click.option("--where", multiple=True, metavar="HEADING=VALUE", help="Read only these rows.")
@click.option("--serve/--no-serve", default=True, help="Serve until Ctrl-C, unless a server runs.")
@address_options
@json_option
@click.pass_context
def command(
    context: click.Context, serve: bool, host: str, port: int, share: bool, **options: Any
) -> None:
    """Import recordings, open a listening study of systems' captions, and print its link.

    PATHS are recordings, folders or zips. The same command again finds the same study and link.
    With another or a changed file it opens a new study of the same audio, and the old one stays.

    One file alone is audited: its rows are sampled first, and only their audio is imported.
    """
    if not serve or is_served():
        return _compare(**options)
    # The work is left to a child, which finds this server, so that a web process loads no models.
    listener = listen(host, port, share)
    arguments, environment = child_command("webapp", *context.meta["command"][1:])
    if status := subprocess.call(arguments, env=environment):
        context.exit(status)
    print_note("Serving until Ctrl-C. `earmark serve` serves it again.")
    if not share and host == "127.0.0.1":
        print_note("The links work on this machine only. --share lets in others on this network.")
    return run_server(listener)


def _compare(
    paths: Sequence[Path],
    candidates: Sequence[str],
    references: Path | None,
    slug: str,
    encoding: str,
    columns: Sequence[str],
    where: Sequence[str],
    as_json: bool,
    language: str,
    **chosen: Any,
) -> None:
    options = Import(
        encoding=encoding, columns={"*": parse_mapping(columns)}, where={"*": parse_where(where)}
    )
    captioners = [each for each in candidates if _is_captioner(each)]
    choices = Choices(language=usual_code(language), captioners=captioners, **chosen)
    given = [(Path(each), SYSTEM) for each in candidates if each not in captioners]
    sources = _sources(given + ([(references, REFERENCES)] if references else []))
    with ExitStack() as stack, running_jobs() as progress:
        drawn = None
        if len(sources) == 1 and given and not (captioners or choices.is_timed):
            audio = _audio_to_sample(paths, slug, stack, options)
            drawn = read_sample(*sources[0], options, audio, choices.clips, progress)
        files = _checked(
            [drawn[0]] if drawn else (read_file(*x, options) for x in sources), options
        )
        recordings = drawn[1] if drawn else _recordings(paths, stack, options)
        plan = _plan(slug, _name_of(paths), recordings, files, choices)
        plan.check()
        for system in plan.systems:
            if system.captioner and not system.stored:
                print_note(system.captioner.open(plan.project).notice)
        if plan.project.pk is None:
            plan.project.language = plan.language
            create_project(creator=None, project=plan.project)
        actor = Member.operator(plan.project)
        done = carry_out(actor=actor, plan=plan, options=options, progress=progress)
    _print(done, as_json)


def _is_captioner(name: str) -> bool:
    return not Path(name).exists() and (name.startswith("run:") or name in read_config())


def _sources(given: Sequence[tuple[Path, str]]) -> list[tuple[Source, str]]:
    """The files of captions, each with its role and a name of its own."""
    paths = [path for path, _role in given]
    sources: list[tuple[Source, str]] = []
    for path, role in given:
        if path.is_dir():
            raise InputError("%(name)s is a folder. Give one file of captions.", name=path)
        if [other.resolve() for other in paths].count(path.resolve()) > 1:
            raise InputError("%(name)s is given twice.", name=path)
        source = next(local_sources([path]))
        if [other.name for other in paths].count(path.name) > 1:
            source = replace(source, within=path.resolve().parent.name)
        sources.append((source.with_unique_path([other.path for other, _ in sources]), role))
    return sources


def _checked(given: Iterable[CaptionFile], options: Import) -> list[CaptionFile]:
    files = []
    for file in given:
        if file.error and not file.timed:
            raise file.error
        files.append(file)
    read = [labels for file in files if (labels := file.timed or file.labels)]
    mapping, where = options.answers_for("*")
    check_headings([*mapping, *where], read)
    for labels in read:
        print_note(labels.columns.notice())
    return files


def _recordings(paths: Sequence[Path], stack: ExitStack, options: Import) -> list[Source]:
    """The recordings alone: a table that lies among them may be anyone's captions."""
    report = ImportReport()
    found = sort_by_kind(local_sources(paths), stack, report, options)
    refusals = report.lines(Outcome.REFUSED)
    if refusal := next((line.detail for line in refusals if line.file), None):
        raise InputError("%(cause)s", cause=refusal)
    if loose := next((each for each in found["labels"] if not each.within), None):
        raise InputError(
            "%(name)s is no recording. Put --candidates or --references before each file of "
            "captions.",
            name=loose.path,
        )
    if paths and not found["media"]:
        raise InputError("There is no recording in %(name)s.", name=", ".join(map(str, paths)))
    return found["media"]


def _audio_to_sample(
    paths: Sequence[Path], slug: str, stack: ExitStack, options: Import
) -> Recordings:
    folders = [path for path in paths if path.is_dir() and any(recording_names(path))]
    others = _recordings([path for path in paths if path not in folders], stack, options)
    return Recordings(others, Project.objects.filter(slug=slug).first(), folders)


def _name_of(paths: Sequence[Path]) -> str:
    """A new project is named after the recordings' folder or zip."""
    path = paths[0].resolve() if paths else Path.cwd()
    is_collection = path.is_dir() or path.suffix.lower() == ".zip"
    return (path if is_collection else path.parent).name.removesuffix(".zip")[:200] or "comparison"


def _plan(
    slug: str, name: str, recordings: list[Source], files: list[CaptionFile], choices: Choices
) -> ComparisonPlan:
    """For the named project, or for that of an earlier run on this audio, or for a new one."""
    if named := Project.objects.filter(slug=slug).first():
        return make_plan(named, recordings, files, choices)
    earlier = Project.objects.filter(name=name, is_generated=False).order_by("-pk")
    for project in () if slug else earlier:
        plan = make_plan(project, recordings, [replace(file) for file in files], choices)
        if not plan.error and _holds_nothing_else(plan):
            return plan
    project = Project(slug=slug or free_slug(name), name=slug or name, language="en")
    project.full_clean()  # A wrong name is refused before any work.
    if not slug and (other := earlier.first()):
        print_note(
            f"The project {other.slug} has other recordings or references, so this is a new one. "
            f"`earmark study list {other.slug}` has its studies, and --project adds to it."
        )
    return make_plan(project, recordings, files, choices)


def _holds_nothing_else(plan: ComparisonPlan) -> bool:
    """Whether all of the project's recordings and references are among the given ones."""
    read = [file.labels for file in plan.files_of(REFERENCES) if file.labels]
    given = {"" if x.is_joined else x.caption for labels in read for x in labels.labels}
    stored = [clip for clip in plan.clips.values() if clip.content_hash and not clip.part]
    texts = plan.project.captions.values_list("text", flat=True)
    is_own = bool(stored) and all(clip.recording for clip in stored)
    return is_own and given.issuperset(texts.iterator())


def _print(done: Comparison, as_json: bool) -> None:
    study, link = done.study, done.study and listener_link(done.study)
    assert study and link
    warn_of_first(done.warnings)
    if not link.is_open:
        warn("The link for listeners is closed. Open it again on the study's page.")
    summary = {
        "project": study.project.slug,
        "study": study.pk,
        "link": full_address(entry_path(link.secret)),
        "clips": study.clips.count(),
        "systems": [system.name for system in done.systems],
        "admin_link": full_address(_admin_path(study)),
    }
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        _print_scores(done)
        _print_study(done, study)
        click.echo(f"For listeners: {summary['link']}\nFor the admin: {summary['admin_link']}")
    if as_json:
        print_json(summary)


def _print_scores(done: Comparison) -> None:
    if done.leaderboard is None or done.plan.audited:
        return
    done.leaderboard.refresh_from_db()
    if result := done.leaderboard.comparison:
        if others := [each.name for each in done.leaderboard.systems if each not in done.systems]:
            click.echo(f"The scores include the project's earlier systems: {', '.join(others)}.")
        click.echo(Findings(result).verdict().text)
        print_scores(scores_table(result))


def _print_study(done: Comparison, study: Study) -> None:
    now, size, slug = tally(study), done.plan.size, study.project.slug
    names = ", ".join(system.name for system in done.systems)
    click.echo(f"{name_and_id(study)} of the project {slug}: {names}, on {now.clips:,} clips.")
    if (file := done.plan.audited) and file.sample:
        click.echo(f"They were drawn at random from {file.sample.rows:,} rows.")
    if not done.is_new:
        state = "is closed" if study.closed_at else "goes on"
        click.echo(f"It was opened before and {state}, with {now.done:,} of {now.wanted:,} sheets.")
    elif size:
        click.echo(f"It needs {size.listeners} listeners, about {size.minutes_each} minutes each.")
        if done.plan.difference is None and study.stops_early:
            warn("It is too small to be likely to show a difference. Add clips or listeners.")
    for other in study.project.studies.filter(closed_at=None).exclude(pk=study.pk):
        click.echo(f"{name_and_id(other)} stays open, with its {tally(other).done:,} sheets.")
    click.echo(f"`earmark study results {slug} {study.pk}` prints the verdict.")


@transaction.atomic
def _admin_path(study: Study) -> str:
    """Leads to the study's page: it signs in the project's admin, or creates the site's first."""
    query = urlencode({"next": study.get_absolute_url()})
    admins = study.project.members.filter(is_admin=True, is_active=True, user__is_active=True)
    if admin := admins.order_by("pk").first():
        return f"{issue_sign_in_link(admin.user)}?{query}"
    if user := User.objects.filter(is_site_admin=True, is_active=True).order_by("pk").first():
        enrol(study.project, user, *Role)
        return f"{issue_sign_in_link(user)}?{query}"
    return f"{issue_set_up_link()}?{query}"
