"""`chairside backup` and `restore`, which copy a whole service to a file and back."""

from pathlib import Path

import click

from ..core.db.backups import make_backup, restore_backup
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


@click.command("restore")
@click.argument("file", type=common.PATH)
def restore_command(file: Path) -> None:
    """Fill a home folder that has no store from FILE, which `chairside backup` made."""
    settings = load_settings()
    for notice in restore_backup(settings, file):
        click.echo(notice)
    click.echo(f"The store and its secret key are restored in {settings.home}.")
