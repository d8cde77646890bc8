from pathlib import Path

import click

from webapp.backups.restoring import restore_backup
from webapp.terminal import progress_bar


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace this site's data, after backing it up.")
def command(file: Path, overwrite: bool) -> None:
    """Check an archive, then restore it into this site's database and storage."""
    with progress_bar() as progress:
        restore_backup(file, progress, overwrite=overwrite)
    click.echo(f"Restored {file}. If the server is running, restart it.")
