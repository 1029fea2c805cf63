from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.config import load_config
from ..core.db.database import Store
from ..core.db.jobs import JobKind, mark
from ..core.records import Export
from ..plugin.importers.files.sources_limits import check_venue_name
from ..plugin.ingest import configuring
from ..plugin.webhooks import venue_secret
from ..workers import admin
from . import common
from .admin_installation import installation
from .common_console import console, describe

_file = click.argument("file", type=common.PATH)


@click.group("venue")
def venue_command() -> None:
    """Set a venue up for the live service."""


@venue_command.command()
@common.venue
@common.config
def connect(venue: str, config: Path | None) -> None:
    """Follow an OpenReview venue, such as Conf.org/2030/Conference. This only reads."""
    given = load_config(config)
    with installation() as context, context.openreview() as client:
        names = admin.read_live_names(client, venue)
        with context.store.writing() as connection:
            configured = configuring.configure_for_import(connection, names.id, given)
            admin.connect(connection, names)
        _conclude(context.store, configured)
    click.echo(f"{names.title} is connected. The service reads it next; see `chairside status`.")


@venue_command.command()
@common.venue
def disconnect(venue: str) -> None:
    """Stop polling and posting. What is stored stays."""
    with installation(venue) as context, context.store.writing() as connection:
        admin.disconnect(connection, venue)
    click.echo(f"{venue} is disconnected.")


@venue_command.command()
@common.venue
@click.argument("file", type=common.PATH, required=False)
@click.option("--reset", multiple=True, metavar="KEY", help="Put a setting back to its default.")
def configure(venue: str, file: Path | None, reset: tuple[str, ...]) -> None:
    """Change the settings that a TOML file names, and keep the rest. A new venue is created."""
    check_venue_name("VENUE", venue)
    if file is None and not reset:
        raise click.UsageError("Give a FILE of settings, or --reset KEY.")
    given = load_config(file)
    with installation(None if file else venue) as context:
        with context.store.writing() as connection:
            configured = configuring.configure(connection, venue, given, reset)
        _conclude(context.store, configured)
    click.echo(
        f"{venue}: {'all other settings stay' if configured.notices else 'nothing changed'}."
    )


@venue_command.command()
@common.venue
@_file
def roster(venue: str, file: Path) -> None:
    """Replace the venue's chairs with those in a CSV file.

    Its columns are email and role, and optionally name, aliases, submissions and conflicts.
    """
    with installation(venue) as context, context.store.writing() as connection:
        chairs = admin.read_new_roster(connection, venue, file)
        unknown = admin.set_roster(connection, venue, chairs)
    click.echo(f"{venue} has {counted(len(chairs), 'chair')}.")
    if unknown:
        console.print(f"No such submission is stored yet: {', '.join(unknown)}.", style="yellow")


@venue_command.command()
@common.venue
@_file
def signals(venue: str, file: Path) -> None:
    """Replace the venue's outside signals with a table of review_id, name, value."""
    with installation(venue) as context:
        table = admin.set_signals(context.store, venue, file)
    describe(Export(problems=table.problems))
    click.echo(f"{venue} has {counted(len(table.signals), 'signal')}.")


@venue_command.command()
@common.venue
@click.option("--renew", is_flag=True, help="Make a new one. The old one stops working.")
def secret(venue: str, renew: bool) -> None:
    """Print the secret that signs events and uploads for this venue alone."""
    with installation(venue) as context, context.store.writing() as connection:
        value = venue_secret(connection, venue, context.settings.key(), renew)
    click.echo(value)


@venue_command.command()
@common.venue
def refit(venue: str) -> None:
    """Renew the fit to the venue's scale now, and with it every report."""
    _ask_for(venue, JobKind.FIT)
    click.echo(f"The service will fit {venue} anew.")


@venue_command.command()
@common.venue
def analyze(venue: str) -> None:
    """Have the service make the end-of-cycle analysis now."""
    _ask_for(venue, JobKind.ANALYZE)
    click.echo(f"The service will analyse {venue}. Program chairs find it under Analysis.")


def _ask_for(venue: str, kind: JobKind) -> None:
    with installation(venue) as context, context.store.writing() as connection:
        mark(connection, venue, kind)


def _conclude(store: Store, configured: configuring.Configured) -> None:
    if configured.has_erased:
        store.compact()
    for notice in configured.notices:
        click.echo(notice)
