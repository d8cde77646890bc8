from pathlib import Path

import click

from projects.models import Backup
from webapp.backups.writing import write_backup
from webapp.terminal import progress_bar


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the database and all stored files to one archive. People can go on working."""
    with progress_bar() as progress:
        write_backup(file, progress)
    Backup.objects.create(name=file.name, size=file.stat().st_size)
    click.echo(f"Wrote {file}. It holds the site's secret key, so keep it private.")
