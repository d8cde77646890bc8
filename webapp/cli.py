"""The `earmark` command. A subcommand is imported only when it is called, so help is instant."""

import os
import sys
from importlib import import_module
from typing import Any, NamedTuple

import click

from earmark.errors import InputError
from earmark.runtime.installation import VERSION, explain_missing
from earmark.runtime.processes import collect_garbage_seldom


class CommandEntry(NamedTuple):
    place: str  # The module in `webapp.commands` and, unless it is `command`, the function.
    summary: str
    needs_site: bool = True


COMMANDS = {
    "serve": CommandEntry("serving.serve", "Run the web server and its workers."),
    "worker": CommandEntry("serving.worker", "Run a worker for a deployed site."),
    "demo": CommandEntry("project.demo", "Fill a project with generated data."),
    "admin": CommandEntry(
        "people.admin", "Print a link that creates a site admin, or signs one in."
    ),
    "compare": CommandEntry(
        "compare", "Open a listening study of systems' captions, and serve it."
    ),
    "study": CommandEntry("study", "List listening studies, print their results, or close them."),
    "project": CommandEntry("project.project_group", "Create a project."),
    "member": CommandEntry(
        "people.member_group", "Add someone to a project, or erase who they are."
    ),
    "import": CommandEntry("importing", "Add recordings, folders, zips and label files."),
    "draft": CommandEntry("draft", "Draft captions for raters to correct."),
    "stats": CommandEntry("dataset.stats", "Describe a project's captions."),
    "translate": CommandEntry("translate", "Translate captions and answers."),
    "snapshot": CommandEntry("dataset.freeze", "Freeze and split the current data."),
    "export": CommandEntry("export", "Write a project's data to a file."),
    "train": CommandEntry("train", "Train a captioning model."),
    "caption": CommandEntry("caption", "Caption recordings with any captioner.", needs_site=False),
    "system": CommandEntry("system", "Have a captioner caption a split, and score it."),
    "score": CommandEntry("score", "Score captions against references.", needs_site=False),
    "agreement": CommandEntry("agreement", "Analyse evaluators' ratings.", needs_site=False),
    "backup": CommandEntry("backups.backup", "Write the whole site to one archive."),
    "restore": CommandEntry("backups.restore", "Bring a site back from an archive."),
}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = COMMANDS.get(cmd_name)
        if entry is None:
            return None
        if cmd_name not in ("serve", "worker"):  # The others say what happened themselves.
            os.environ.setdefault("EARMARK_LOG_LEVEL", "WARNING")
            collect_garbage_seldom()
        if entry.needs_site:
            site = import_module("webapp.site")
            if "--help" in sys.argv:
                site.load_settings()
            else:
                site.open_site()
        module, _, function = entry.place.partition(".")
        return getattr(import_module(f"webapp.commands.{module}"), function or "command")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command"] = ["earmark", *args]  # For messages that give a command to run.
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.exceptions.Exit):
            raise
        except (InputError, OSError, ModuleNotFoundError) as error:
            message = str(explain_missing(error) or error)
            if advice := getattr(error, "advice", None):  # The reader's question about a file.
                message += f"\n{advice(ctx.meta['command'])}"
            raise click.ClickException(message) from error
        except import_module("django.db").OperationalError as error:  # Imported only if reached.
            raise click.ClickException(f"The database cannot be used: {error}.") from error


@click.group(cls=LazyCommands)
@click.version_option(VERSION)
def main() -> None:
    """Collect audio captions, train captioning models and find out how good they are.

    EARMARK_HOME names the data folder, which is ~/.earmark by default.
    """
