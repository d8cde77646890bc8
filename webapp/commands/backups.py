"""`earmark backup` and `earmark restore`."""

from pathlib import Path

import click

from projects.hiding import remove_all_hidden
from projects.models import Backup
from webapp.backups.restoring import restore_backup
from webapp.backups.writing import write_backup
from webapp.terminal import progress_bar


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the database and all stored files to one archive. People can go on working."""
    with progress_bar() as progress:
        remove_all_hidden()  # Or it would hold what has just been deleted.
        write_backup(file, progress)
    Backup.objects.create(name=file.name, size=file.stat().st_size)
    click.echo(f"Wrote {file}. It holds the site's secret key, so keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace this site's data, after backing it up.")
def restore(file: Path, overwrite: bool) -> None:
    """Check an archive, then restore it into this site's database and storage."""
    with progress_bar() as progress:
        restore_backup(file, progress, overwrite=overwrite)
    click.echo(f"Restored {file}. If the server is running, restart it.")
