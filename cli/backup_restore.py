from pathlib import Path

import click

from ..core.db.backups import restore_backup
from ..core.settings import load_settings
from . import common


@click.command("restore")
@click.argument("file", type=common.PATH)
def restore_command(file: Path) -> None:
    """Fill a home folder that has no store from FILE, which `chairside backup` made."""
    settings = load_settings()
    for notice in restore_backup(settings, file):
        click.echo(notice)
    click.echo(f"The store and its secret key are restored in {settings.home}.")
