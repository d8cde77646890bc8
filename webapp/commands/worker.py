import os
import signal
import warnings

import click
from celery.exceptions import SecurityWarning

from projects.models import Queue
from projects.processes import when_parent_ends
from webapp.celery import app


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice(Queue.values),
    multiple=True,
    default=Queue.values,
    help="Take only these jobs: long is training, short is the rest. Both by default.",
)
@click.option("--jobs", type=click.IntRange(1), default=2, help="How many jobs to run at once.")
@click.option("--with-parent", is_flag=True, hidden=True)
def command(queues: tuple[str, ...], jobs: int, with_parent: bool) -> None:
    """Run a Celery worker. Stopping it hands its jobs back, to be resumed by the next."""
    # Celery's warning to anyone who can sudo is about pickles, which are never accepted here.
    warnings.simplefilter("ignore", SecurityWarning)
    if with_parent:
        when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    app.Worker(
        queues=list(queues),
        concurrency=jobs,
        pool_cls="threads",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
