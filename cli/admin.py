"""The commands with which an operator sets up, watches and mends the service."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.codec import encode
from ..core.config import load_config
from ..core.db import jobs
from ..core.db.accounts import (
    load_chair,
    load_owner,
    load_roster,
    remove_owner,
    save_owner,
    venues_of,
)
from ..core.db.backups import make_backup, restore_backup
from ..core.db.database import Store
from ..core.db.jobs import Failure, JobKind, mark
from ..core.db.phrases import replace_phrases
from ..core.db.venues import load_setup, load_submissions, purge_venue
from ..core.errors import ChairsideError
from ..core.permissions import ChairRole, chair_id
from ..core.records import Export
from ..core.settings import load_settings
from ..plugin.importers.extra_tables import read_phrases
from ..plugin.importers.files.sources import check_venue_name
from ..plugin.ingest import config_changes
from ..plugin.ingest.upgrade import open_upgraded_store
from ..plugin.service import committee, connecting
from ..plugin.service.chair_view import ChairView
from ..plugin.service.digest import build_digest, opted_out
from ..plugin.service.roster import read_chair
from ..plugin.service.urls import INVITATION_LIFE
from ..plugin.webhooks import venue_secret
from ..workers.admin import VenueStatus, read_status, set_signals
from ..workers.doctor import examine
from ..workers.jobs.context import Context
from ..workers.jobs.sending import why_no_digests
from . import common
from .common import console, describe


@contextmanager
def installation(venue: str | None = None) -> Iterator[Context]:
    """Open the store. A venue that is given must exist, so that a misspelt one is an error."""
    settings = load_settings()
    with open_upgraded_store(settings) as store:
        if venue is not None:
            with store.reading() as connection:
                load_setup(connection, venue)
        yield Context(settings, store)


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
        names = connecting.read_live_names(client, venue)
        with context.store.writing() as connection:
            configured = config_changes.configure_for_import(connection, names.id, given)
            connecting.connect(connection, names)
        _conclude(context.store, configured)
    click.echo(f"{names.title} is connected. The service reads it next; see `chairside status`.")


@venue_command.command()
@common.venue
def disconnect(venue: str) -> None:
    """Stop polling and posting. What is stored stays."""
    with installation(venue) as context, context.store.writing() as connection:
        connecting.disconnect(connection, venue)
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
            configured = config_changes.configure(connection, venue, given, reset)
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
        chairs = committee.read_new_roster(connection, venue, file)
        unknown = committee.set_roster(connection, venue, chairs, context.pseudonyms)
    click.echo(f"{venue} has {counted(len(chairs), 'chair')}.")
    if unknown:
        console.print(f"No such submission is stored yet: {', '.join(unknown)}.", style="yellow")


@venue_command.command()
@common.venue
@_file
def signals(venue: str, file: Path) -> None:
    """Replace the venue's outside signals with a table of review_id, name, value."""
    with installation(venue) as context:
        table = set_signals(context.store, venue, file)
    describe(Export(problems=table.problems))
    click.echo(f"{venue} has {counted(len(table.signals), 'signal')}.")


@venue_command.command()
@common.venue
@_file
def phrases(venue: str, file: Path) -> None:
    """Replace the phrases hidden in the PDFs with a table of submission_id, phrase."""
    with installation(venue) as context:
        with context.store.reading() as connection:
            submissions = load_submissions(connection, venue)
        table = read_phrases(file, submissions.values())
        with context.store.writing() as connection:
            replace_phrases(connection, venue, submissions, table.phrases)
    describe(Export(problems=table.problems))
    click.echo(f"{venue} has {counted(table.count, 'phrase')}.")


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


def _conclude(store: Store, configured: config_changes.ConfigResult) -> None:
    if configured.has_erased:
        store.compact()
    for notice in configured.notices:
        click.echo(notice)


_LINES_SHOWN = 10


@click.command("status")
@click.argument("venue", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print it all as one JSON object.")
def status_command(venue: str | None, as_json: bool) -> None:
    """Show what the service holds, has still to do, and has set aside."""
    with installation(venue) as context, context.store.reading() as connection:
        status = read_status(connection, venue)
    if as_json:
        click.echo(encode(status).decode())
        return
    for pause in status.pauses:
        click.echo(str(pause))
    if not status.venues:
        click.echo("There are no venues yet. See `chairside venue connect` and `chairside import`.")
    for name, one in status.venues.items():
        click.echo("\n  ".join([name, *_lines(one)]))


def _lines(venue: VenueStatus) -> Iterator[str]:
    held = {
        "submission": venue.submissions,
        "review": venue.reviews,
        "report": venue.reports,
        "chair": venue.chairs,
    }
    yield ", ".join(counted(count, noun) for noun, count in held.items())
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in venue.pending_by_kind.items())
    yield f"Pending: {kinds or 'nothing'}"
    if venue.connected:
        polled = f"{venue.polled_at:%Y-%m-%d %H:%M:%S} UTC" if venue.polled_at else "not yet"
        posting = "on" if venue.posting else "off"
        yield f"Polled: {polled}. Posting is {posting}; {counted(venue.posted, 'note')} posted."
    if venue.unconfirmed:
        papers = counted(len(venue.unconfirmed), "submission")
        yield f"Kept: authors or conflicts of {papers}, which OpenReview no longer shows."
    yield from _some(list(map(_failure, venue.failures)))
    if venue.set_aside:
        yield f"Set aside: {counted(venue.set_aside, 'job')}. Once mended: `chairside retry`."
    yield from _some([f"Not read in full: {problem}" for problem in venue.problems])


def _failure(failure: Failure) -> str:
    fate = "set aside" if failure.set_aside else "to be tried again"
    job = f"{failure.kind} {failure.subject}".strip()
    return f"Failed: {job}, {fate} after {counted(failure.attempts, 'attempt')}: {failure.reason}"


def _some(lines: Sequence[str]) -> Iterator[str]:
    yield from lines[:_LINES_SHOWN]
    if len(lines) > _LINES_SHOWN:
        yield f"and {len(lines) - _LINES_SHOWN:,} more, which --json lists"


_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command("doctor")
def doctor_command() -> None:
    """Check all that the service depends on. Exits with 1 if there is a fault."""
    has_fault = False
    for finding in examine(load_settings()):
        verdict = click.style(f"{finding.verdict:5}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}  {finding.part}: {finding.text}")
        has_fault |= finding.verdict == "fault"
    sys.exit(1 if has_fault else 0)


@click.command("retry")
@click.argument("venue", required=False)
def retry_command(venue: str | None) -> None:
    """Run the jobs that failed again, in one venue or in all."""
    with installation(venue) as context, context.store.writing() as connection:
        count = jobs.retry(connection, venue)
    click.echo(f"{counted(count, 'job')} will run again.")


@click.command("purge")
@common.venue
@click.option("--yes", is_flag=True, help="Don't ask.")
def purge_command(venue: str, yes: bool) -> None:
    """Delete VENUE's reviews, reports, roster and secret. Notes on OpenReview stay."""
    with installation(venue) as context:
        if not yes:
            click.confirm(f"Delete all that is stored about {venue}, for good?", abort=True)
        with context.store.writing() as connection:
            purge_venue(connection, venue)
        context.store.compact()
    click.echo(f"{venue} is gone from the store.")


@click.command("link")
@click.argument("address")
@click.option(
    "--hours",
    type=click.FloatRange(0, 24 * 14, min_open=True),
    default=24,
    show_default=True,
    help="How long it may lie unused.",
)
def link_command(address: str, hours: float) -> None:
    """Print a link that signs in the chair with this ADDRESS, once."""
    with installation() as context:
        with context.store.reading() as connection:
            id = chair_id(address)
            if not (venues_of(connection, id) or load_owner(connection, id)):
                raise ChairsideError(f"{address} is on no roster. See `chairside venue roster`.")
        addresses = context.addresses
    click.echo(addresses.sign_in(chair_id(address), timedelta(hours=hours)))
    if addresses.is_local and not context.settings.has_public_url:
        console.print("This link works on this machine. For others, set CHAIRSIDE_PUBLIC_URL.")


@click.command("owner")
@click.argument("address")
@click.option("--name", default="", help="Shown beside what they do in the venues that they add.")
@click.option("--remove", is_flag=True, help="End their ownership. Their roles in venues stay.")
def owner_command(address: str, name: str, remove: bool) -> None:
    """Let the person with this ADDRESS add venues in the browser, and print a link for them."""
    owner = read_chair(
        "ADDRESS", {"email": address, "name": name, "role": ChairRole.PROGRAM_CHAIR}, None
    )
    with installation() as context:
        with context.store.writing() as connection:
            if not remove:
                save_owner(connection, owner)
            elif load_owner(connection, owner.id):
                remove_owner(connection, owner.id)
            else:
                raise ChairsideError(f"{address} is not an owner.")
        link = context.addresses.sign_in(owner.id, INVITATION_LIFE)
    click.echo(f"{address} is no longer an owner." if remove else link)


@click.group("digest")
def digest_command() -> None:
    """Each chair's mail on what has changed since their last one."""


@digest_command.command()
@common.venue
@click.argument("address")
@click.option("--html", is_flag=True, help="Print the HTML version.")
def preview(venue: str, address: str, html: bool) -> None:
    """Print the digest that the chair with this ADDRESS would get now. Nothing is sent."""
    with installation(venue) as context, context.store.reading() as connection:
        if (chair := load_chair(connection, venue, chair_id(address))) is None:
            raise ChairsideError(f"{address} is not on the roster of {venue}.")
        chair_view = ChairView(venue, chair, context.pseudonyms)
        digest = build_digest(connection, chair_view, chair_view.queue(connection))
    if digest is None:
        click.echo("There is no news, so nothing would be sent.")
        return
    mail = digest.as_mail(context.addresses)
    click.echo(mail.html if html else f"Subject: {mail.subject}\n\n{mail.text}")


@digest_command.command()
@common.venue
def send(venue: str) -> None:
    """Have the service send the digests now, ahead of the schedule."""
    with installation(venue) as context, context.store.writing() as connection:
        if obstacle := why_no_digests(connection, venue, context.settings):
            raise ChairsideError(f"No digest was sent. {obstacle}")
        if not (roster := load_roster(connection, venue)):
            raise ChairsideError(f"No digest was sent. {venue} has no roster of chairs yet.")
        chairs = roster.keys() - opted_out(connection, venue)
        mark(connection, venue, JobKind.DIGEST, chairs)
    click.echo(f"Of {counted(len(chairs), 'chair')} with digests on, those with news will get one.")


@click.command("backup")
@_file
def backup_command(file: Path) -> None:
    """Write a whole copy of the store to FILE. The service can go on running."""
    make_backup(load_settings(), file)
    click.echo(
        f"{file} holds a whole copy of the store, with the secret key. Anyone who has the file can "
        "read every review and sign in as any chair, so keep it private."
    )


@click.command("restore")
@_file
def restore_command(file: Path) -> None:
    """Fill a home folder that has no store from FILE, which `chairside backup` made."""
    settings = load_settings()
    for notice in restore_backup(settings, file):
        click.echo(notice)
    click.echo(f"The store and its secret key are restored in {settings.home}.")
