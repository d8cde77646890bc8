import click

from annotation.translation.jobs import plan_translation, start_translation
from earmark.files.values import usual_code
from earmark.services.translation.services import find_service, local_service
from webapp.commands.operating import operator_of, running_jobs
from webapp.terminal import json_option, print_json, warn


@click.command()
@click.argument("slug")
@click.option("--to", "target", required=True, help="A language code, such as en.")
@click.option("--from", "source", help="By default, the project's language.")
@click.option("--service", "key", help="baidu, openai or local, as the environment sets them up.")
@click.option("--model", help="A Hugging Face name or a folder, to translate on this machine.")
@click.option(
    "--replace", is_flag=True, help="Redo other services' translations. Corrections stay."
)
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@json_option
def command(
    slug: str,
    target: str,
    source: str | None,
    key: str | None,
    model: str | None,
    replace: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Translate the captions and answers that have no translation yet."""
    if bool(key) == bool(model):
        raise click.UsageError("Give either --service or --model.")
    actor = operator_of(slug)
    service = local_service(model) if model else find_service(key or "")
    source, target = usual_code(source or actor.project.language), usual_code(target)
    with running_jobs():
        if dry_run:
            plan = plan_translation(actor.project, service, source, target, replace=replace)
            result = plan.as_json()
        else:
            job = start_translation(
                actor=actor, service=service, source=source, target=target, replace=replace
            )
    if not dry_run:
        result = job.result

    if result["skipped"]:
        warn(f"{result['skipped']} captions are left out: their clips have captions in {target}.")
    if result.get("declined"):
        warn(f"{result['declined']} captions were declined by the service, or too long for it.")
    if as_json:
        print_json(result)
        return
    sent = f"{result['sentences']} new sentences and answers, {result['characters']} characters"
    if dry_run:
        place = service.host or "this machine"
        click.echo(f"Would translate {result['captions']} captions on {place}: {sent}.")
    else:
        click.echo(f"Translated {result['translated']} captions into {target}: {sent}.")
