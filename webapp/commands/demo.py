import click
from django.utils import translation

from webapp.commands.operating import running_jobs
from webapp.demo.jobs import start_demo


@click.command()
@click.option("--language", type=click.Choice(["en", "zh"]), default="en", show_default=True)
def command(language: str) -> None:
    """Fill a new project with generated clips, captions and ratings. Nothing is downloaded."""
    with running_jobs(), translation.override("zh-hans" if language == "zh" else "en"):
        project = start_demo(None)
    click.echo(f"Filled the project {project.slug}. All of its data is generated.")
    click.echo("`earmark serve` shows it.")
