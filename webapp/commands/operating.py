"""What the commands that work on a project share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError

from earmark.errors import InputError
from earmark.progress import Progress
from projects.errors import explain
from projects.jobs.inline import jobs_run_here
from projects.models import Member, Project
from webapp.terminal import progress_bar


def operator_of(slug: str) -> Member:
    project = Project.objects.filter(slug=slug).first()
    if project is None:
        raise InputError(
            "There is no project named %(slug)s. `earmark project create` makes one.", slug=slug
        )
    return Member.operator(project)


@contextmanager
def running_jobs() -> Iterator[Progress]:
    """Runs the jobs that the block starts when it ends, in this process and with progress bars."""
    try:
        with progress_bar() as progress, jobs_run_here(progress):
            yield progress
    except ValidationError as error:
        raise InputError("%(cause)s", cause=explain(error)) from error
