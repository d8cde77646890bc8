"""`earmark project` and `earmark demo`."""

import shlex
from pathlib import Path

import click
from django.utils import translation

from annotation.models import RatingRules
from earmark.files.licences import LICENCES
from earmark.files.values import usual_code
from projects.models import Project
from projects.setup.actions import create_project
from webapp.commands.operating import running_jobs
from webapp.demo.jobs import start_demo
from webapp.demo.scenes import write_comparison


@click.group("project")
def project_group() -> None:
    """Create a project."""


@project_group.command()
@click.argument("slug")
@click.option("--language", required=True, help="The captions' language, such as zh or en.")
@click.option("--name", help="The title that pages show; the slug by default.")
@click.option("--scene", "scenes", multiple=True, help="A scene; may be repeated.")
@click.option("--raters-per-clip", type=click.IntRange(1, 50), default=3, show_default=True)
@click.option("--require-listening/--no-require-listening", default=True, show_default=True)
@click.option("--timed", is_flag=True, help="Raters mark when each sound is heard.")
@click.option("--licence", type=click.Choice(list(LICENCES), False), help="For the cards.")
def create(
    slug: str,
    language: str,
    name: str | None,
    scenes: tuple[str, ...],
    raters_per_clip: int,
    require_listening: bool,
    timed: bool,
    licence: str | None,
) -> None:
    """Create a project that asks the paper's four questions."""
    project = Project(
        slug=slug,
        name=name or slug,
        language=usual_code(language),
        raters_per_clip=raters_per_clip,
        is_timed=timed,
        licence=licence or "",
    )
    with running_jobs():
        create_project(creator=None, project=project, scenes=scenes)
    RatingRules.objects.filter(project=project).update(require_listening=require_listening)
    click.echo(f"Created {slug}.")


@click.command()
@click.option("--language", type=click.Choice(["en", "zh"]), default="en", show_default=True)
@click.option(
    "--files",
    type=click.Path(file_okay=False, path_type=Path),
    help="Instead, write recordings and systems' captions to this new folder, to try `compare` on.",
)
def demo(language: str, files: Path | None) -> None:
    """Fill a new project with generated clips, captions and ratings. Nothing is downloaded."""
    if files:
        audio, systems = write_comparison(files, language)
        candidates = (word for path in systems for word in ("--candidates", str(path)))
        click.echo("Wrote generated recordings and captions. To compare them, run:")
        click.echo(shlex.join(["earmark", "compare", str(audio), *candidates]))
        return
    with running_jobs(), translation.override("zh-hans" if language == "zh" else "en"):
        project = start_demo(None)
    click.echo(f"Filled the project {project.slug}. All of its data is generated.")
    click.echo("`earmark serve` shows it.")
    click.echo(f"`earmark study list {project.slug}` gives the links at which to be a listener.")
