from pathlib import Path
from typing import Any

import click

from annotation.supervision.rules import change_rules
from captioning.captioners.choices import choose
from captioning.drafts.actions import clips_to_draft, draft_from_file
from captioning.drafts.jobs import start_drafting
from earmark.errors import InputError
from earmark.files.choosing import parse_mapping
from earmark.files.labels import read_labels
from earmark.services.captioners.config import config_path, read_config
from earmark.text.user_input import parse_share, share_text
from projects.models import Member
from webapp.commands.operating import operator_of, running_jobs
from webapp.terminal import column_option, json_option, print_json, print_note, warn_of_first


@click.command()
@click.argument("slug")
@click.argument("source", metavar="CAPTIONER|FILE")
@click.option("--blind", metavar="SHARE", help="Of slots without the draft. At first, 1/3.")
@click.option("--decoys/--no-decoys", default=None, help="Make one draft in 20 another clip's.")
@click.option("--questions/--no-questions", default=None, help="Ask them before the caption.")
@click.option("--split", "splits", multiple=True, help="Draft only this split; may be repeated.")
@click.option("--only-first", is_flag=True, help="Draft only the clips that are put first.")
@click.option("--prompt", default="", help="Replaces a service's own prompt.")
@click.option("--retry-failed", is_flag=True, help="Ask again for what was refused before.")
@click.option("--name", default="", help="Who wrote a file's drafts. By default, the file's name.")
@click.option("--encoding", help="A file's encoding, if it is not recognised.")
@column_option
@json_option
def command(
    slug: str,
    source: str,
    blind: str | None,
    decoys: bool | None,
    questions: bool | None,
    splits: tuple[str, ...],
    only_first: bool,
    prompt: str,
    retry_failed: bool,
    name: str,
    encoding: str | None,
    columns: tuple[str, ...],
    as_json: bool,
) -> None:
    """Draft the clips that have no caption, for raters to correct.

    Give a file of captions, the name of a captioner in captioners.toml, or run:N for a model that
    was trained in the project. A new draft replaces a clip's earlier one.
    """
    actor = operator_of(slug)
    share = None if blind is None else parse_share(blind)
    given = {"blind_share": share, "use_decoys": decoys, "ask_questions": questions}
    rules: dict[str, Any] = {key: new for key, new in given.items() if new is not None}
    rules["show_drafts"] = True
    scope: dict[str, Any] = {"splits": splits, "only_first": only_first}
    if _is_captioner(source):
        if name or encoding or columns:
            raise click.UsageError("--name, --encoding and --column are for a file.")
        drafted = _draft_by_captioner(actor, source, prompt, retry_failed, scope, rules)
    else:
        if prompt or retry_failed:
            raise click.UsageError("--prompt and --retry-failed are for a captioner.")
        file = read_labels(
            Path(source),
            candidates=True,
            encoding=encoding,
            mapping=parse_mapping(columns),
            timed=actor.project.is_timed,
        )
        result = draft_from_file(actor=actor, file=file, name=name, **scope, **rules)
        warn_of_first(result.warnings)
        drafted = result.count
    share = actor.project.rules.blind_share
    if as_json:
        print_json({"drafted": drafted, "blind": share})
    else:
        click.echo(f"Clips drafted: {drafted:,}. Share of blind slots: {share_text(share)}.")


def _is_captioner(source: str) -> bool:
    if Path(source).is_file():
        return False
    names = read_config()
    if source in names or source.startswith("run:"):
        return True
    if Path(source).is_dir():  # With a text file for each clip.
        return False
    raise click.UsageError(
        f"{source} is neither a file nor a captioner in {config_path()}, which has: "
        f"{', '.join(names) or 'none'}."
    )


def _draft_by_captioner(
    actor: Member,
    key: str,
    prompt: str,
    retry_failed: bool,
    scope: dict[str, Any],
    rules: dict[str, Any],
) -> int:
    choice = choose(actor.project, key, prompt=prompt)
    clips_to_draft(actor.project, **scope)
    if (captioner := choice.open(actor.project)).host:
        print_note(captioner.notice)
    change_rules(actor=actor, **rules)  # First, since raters get each draft as it arrives.
    with running_jobs():
        job = start_drafting(actor=actor, choice=choice, retry_failed=retry_failed, **scope)
    failures = (f"{each['clip']} has no draft. {each['error']}" for each in job.result["failures"])
    warn_of_first(failures, job.result["failed"])
    if not job.result["drafted"]:
        raise InputError("%(name)s gave no draft for any clip.", name=captioner.name)
    return job.result["drafted"]
