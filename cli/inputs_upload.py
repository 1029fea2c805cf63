from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.errors import ChairsideError
from ..core.settings import load_settings
from ..plugin.ingest.importing_uploading import upload_exports
from . import common
from .common_console import console


@click.command("upload")
@click.argument("url")
@click.argument("files", metavar="INPUT...", nargs=-1, required=True, type=common.PATH)
@click.option("--venue", required=True, metavar="NAME", help="The venue to add to.")
@click.option("--as-of", metavar="TIME", help="When the export was made. By default now.")
@common.before
@common.extent
def upload_command(
    url: str,
    files: tuple[Path, ...],
    venue: str,
    as_of: str | None,
    before: Path | None,
    is_whole: bool | None,
) -> None:
    """Send exports to the service at URL. CHAIRSIDE_WEBHOOK_SECRET holds the venue's secret."""
    if (secret := load_settings().webhook_secret) is None:
        raise ChairsideError(
            "Set CHAIRSIDE_WEBHOOK_SECRET to what `chairside venue secret` prints."
        )
    fields = {"venue": venue, "as_of": as_of or ""}
    if is_whole is not None:
        fields["extent"] = "whole" if is_whole else "part"
    changed, notices = upload_exports(url, secret.get_secret_value(), fields, files, before)
    for notice in notices:
        console.print(notice)
    click.echo(f"{venue}: stored new versions for {counted(changed, 'submission')}.")
