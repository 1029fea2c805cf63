"""`chairside inspect`, `import` and `upload`, which take a chair's exported files."""

from datetime import UTC, datetime
from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.config import load_config
from ..core.errors import ChairsideError, InputError
from ..core.identifiers import Pseudonyms
from ..core.records import UNDATED
from ..core.settings import load_settings
from ..core.venue import Venue
from ..plugin.importers.files.sources import check_venue_name
from ..plugin.ingest.importing import import_inputs
from ..plugin.ingest.inspection import inspect_inputs
from ..plugin.ingest.removals import Extent
from ..plugin.ingest.upgrade import open_upgraded_store
from ..plugin.ingest.upload_client import upload_exports
from ..workers.pool import reduce_garbage_collection
from . import common
from .common import console, describe, progress_bars

DEFAULT_CONFIG = Path("venue.toml")


@click.command("inspect")
@common.inputs
@common.before
@common.config
@click.option(
    "--out",
    type=common.PATH,
    metavar="FILE",
    help=f"Where to write the config file. By default {DEFAULT_CONFIG}, unless that exists.",
)
def inspect_command(
    inputs: tuple[Path, ...], before: Path | None, config: Path | None, out: Path | None
) -> None:
    """Show how INPUT is understood, and write that down as a config file to edit.

    INPUT is anything that `chairside report` takes.
    """
    choices = load_config(config)
    with progress_bars() as progress:
        inspection = inspect_inputs(inputs, before, choices, progress)
    outcome = inspection.outcome
    if not isinstance(outcome, InputError):
        venue, export = outcome
        click.echo(summarize(venue))
        for notice in export.notices:
            click.echo(notice)
        if export.problems:
            click.echo(f"Could not be read in full: {len(export.problems):,}")
        for problem in export.problems:
            click.echo(f"  {problem}")
    _write_config(inspection.config_text, out)
    if isinstance(outcome, InputError):
        raise outcome


def summarize(venue: Venue) -> str:
    threads = list(venue.threads())
    moves = [
        thread.change * paper.scale.direction
        for paper in venue.papers
        for thread in paper.threads
        if thread.change is not None
    ]
    accepted = sum(paper.accepted is True for paper in venue.papers)
    answered = sum(any(t.responses for t in paper.threads) for paper in venue.papers)
    up, down = sum(move > 0 for move in moves), sum(move < 0 for move in moves)
    changes = (
        f"{up:,} up, {down:,} down, {len(moves) - up - down:,} kept, "
        f"{len(threads) - len(moves):,} with no earlier rating"
    )
    return (
        f"{counted(len(venue.papers), 'submission')}: {accepted:,} accepted, "
        f"{answered:,} with a rebuttal.\n"
        f"{counted(len(threads), 'review')}: {changes if moves else 'no earlier ratings'}."
    )


def _write_config(text: str, out: Path | None) -> None:
    path = out or DEFAULT_CONFIG
    if out is None and path.exists():
        click.echo(f"{path} exists and may hold your edits. To write a config file, give --out.")
        return
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        cause = error.strerror or "it can't be written"
        raise InputError(path, cause, "Name another file with --out.") from error
    click.echo(f"Wrote {path}. Edit it, and give it with --config.")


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
    reduce_garbage_collection()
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
        console.print("--as-of lies in the future, so this export overrides any made before then.")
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
