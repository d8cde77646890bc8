import click

from annotation.models import RatingRules
from earmark.files.terms import LICENCES
from earmark.files.values import usual_code
from projects.lifecycle import create_project
from projects.models import Project
from webapp.commands.operating import running_jobs


@click.group()
def command() -> None:
    """Create a project."""


@command.command()
@click.argument("slug")
@click.option("--language", required=True, help="The captions' language, such as zh or en.")
@click.option("--name", help="The title that pages show; the slug by default.")
@click.option("--scene", "scenes", multiple=True, help="A scene; may be repeated.")
@click.option("--raters-per-clip", type=click.IntRange(1, 50), default=3, show_default=True)
@click.option("--require-listening/--no-require-listening", default=True, show_default=True)
@click.option("--licence", type=click.Choice(list(LICENCES), False), help="For the cards.")
def create(
    slug: str,
    language: str,
    name: str | None,
    scenes: tuple[str, ...],
    raters_per_clip: int,
    require_listening: bool,
    licence: str | None,
) -> None:
    """Create a project that asks the paper's four questions."""
    project = Project(
        slug=slug,
        name=name or slug,
        language=usual_code(language),
        raters_per_clip=raters_per_clip,
        licence=licence or "",
    )
    with running_jobs():
        create_project(creator=None, project=project, scenes=scenes)
    RatingRules.objects.filter(project=project).update(require_listening=require_listening)
    click.echo(f"Created {slug}.")
