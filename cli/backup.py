from pathlib import Path

import click

from ..core.db.backups import make_backup
from ..core.settings import load_settings
from . import common


@click.command("backup")
@click.argument("file", type=common.PATH)
def backup_command(file: Path) -> None:
    """Write a whole copy of the store to FILE. The service can go on running."""
    make_backup(load_settings(), file)
    click.echo(
        f"{file} holds a whole copy of the store, with the secret key. Anyone who has the file can "
        "read every review and sign in as any chair, so keep it private."
    )
