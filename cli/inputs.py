from datetime import UTC, datetime
from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.config import load_config
from ..core.errors import InputError
from ..core.permissions_pseudonyms import Pseudonyms
from ..core.records import UNDATED
from ..core.settings import load_settings
from ..plugin.importers.files.sources_limits import check_venue_name
from ..plugin.ingest.configuring_upgrading import open_upgraded_store
from ..plugin.ingest.importing import import_inputs
from ..plugin.ingest.removals import Extent
from . import common
from .common_console import console, describe, progress_bars


@click.command("import")
@click.argument("inputs", metavar="INPUT...", nargs=-1, type=common.PATH)
@click.option("--venue", required=True, metavar="NAME", help="The venue to add to, or to create.")
@click.option(
    "--as-of",
    metavar="TIME",
    help="When the export was made, such as 2030-03-25T18:00+01:00. By default now.",
)
@common.before
@common.assignments
@common.config
@common.extent
def import_command(
    inputs: tuple[Path, ...],
    venue: str,
    as_of: str | None,
    before: Path | None,
    assignments: Path | None,
    config: Path | None,
    is_whole: bool | None,
) -> None:
    """Load INPUT into the lasting store. Repeated exports build up each review's history.

    INPUT is anything that `chairside report` takes, or a part of an export, such as its decisions.
    It can be left out where --assignments is given. What a whole export no longer has is removed,
    and a part removes nothing.
    """
    check_venue_name("--venue", venue)
    time = _read_time(as_of) if as_of is not None else None
    choices = load_config(config) if config else None
    settings = load_settings()
    with open_upgraded_store(settings) as store, progress_bars() as progress:
        imported = import_inputs(
            store,
            venue,
            inputs,
            pseudonyms=Pseudonyms(settings.key()),
            before=before,
            assignments=assignments,
            config=choices,
            as_of=time,
            progress=progress,
            extent={True: Extent.WHOLE, False: Extent.PART, None: None}[is_whole],
        )
    describe(imported.export)
    if time and time > datetime.now(UTC):
        console.print("--as-of lies in the future, so this export outranks any made before then.")
    for notice in imported.notices:
        click.echo(notice)
    click.echo(f"{venue}: stored new versions for {counted(len(imported.changed), 'submission')}.")


def _read_time(text: str) -> datetime:
    cure = "Write it as 2030-03-25 or 2030-03-25T18:00+01:00. Without an offset it is UTC."
    try:
        time = datetime.fromisoformat(text.strip())
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise InputError("--as-of", f'"{text}" is not a time', cure) from error
    if time <= UNDATED:
        raise InputError("--as-of", f'"{text}" is too long ago', cure)
    return time
