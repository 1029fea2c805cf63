"""`chairside pull`, `hook` and `posting`, which talk to OpenReview."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ..analytics.phrasing import counted
from ..core.config import load_config
from ..core.db.database import batches
from ..core.db.venues import stored_submission_ids
from ..core.errors import ChairsideError, TryLaterError
from ..core.records import Audience
from ..plugin.openreview.client import Login, has_account
from ..plugin.openreview.hook import LostSetting, install_hook, refuse_losses, remove_hook
from ..plugin.openreview.posting import (
    POSTING,
    Posting,
    load_posted,
    program_chairs,
)
from ..plugin.openreview.pull import pull_venue
from ..plugin.service.connecting import connected_names, read_live_names, turn_on_posting
from ..plugin.webhooks import venue_secret
from ..workers.jobs.posting import notes_to_post
from ..workers.output_folder import staged_output
from . import common
from .admin import installation
from .common import console, progress_bars

_FILE = "notes.jsonl"


@click.command("pull")
@common.venue
@click.option("--out", type=common.PATH, metavar="DIR", help="By default, named after the venue.")
@common.config
def pull_command(venue: str, out: Path | None, config: Path | None) -> None:
    """Fetch VENUE from OpenReview, with its earlier scores, for `report` and `analyze`.

    A program chair gets the whole venue, and an area chair their own submissions. Your login is
    asked for, unless CHAIRSIDE_OPENREVIEW_USERNAME and CHAIRSIDE_OPENREVIEW_PASSWORD are set.
    People become pseudonyms, and answers meant for chairs alone are left out.
    """
    choices = load_config(config)
    folder = out or Path(venue.replace("/", "_"))
    with installation() as context, staged_output(folder, "pull") as stage:
        settings = context.settings
        login = None if has_account(settings) else _ask_for_login(settings.openreview_username)
        with progress_bars() as progress:
            pulled = pull_venue(
                settings,
                context.store,
                venue,
                stage / _FILE,
                login=login,
                config=choices,
                progress=progress,
            )
    whose = ", those that you chair," if pulled.is_partial else ""
    click.echo(f"Wrote {counted(pulled.submissions, 'submission')}{whose} to {folder / _FILE}.")


def _ask_for_login(username: str | None) -> Login:
    try:
        username = username or click.prompt("Your OpenReview address or profile id", err=True)
        password = click.prompt("Password (it is not stored)", hide_input=True, err=True)
    except click.Abort:
        raise ChairsideError(
            "No OpenReview login was given. In a script, set CHAIRSIDE_OPENREVIEW_USERNAME and "
            "CHAIRSIDE_OPENREVIEW_PASSWORD."
        ) from None
    return Login(username, password, partial(click.prompt, err=True), can_wait_for_mail=True)


_discard_option = click.option(
    "--discard-paper-settings",
    "discard",
    is_flag=True,
    help="Go on even if that undoes settings of single papers, such as extended deadlines.",
)


@click.group("hook")
def hook_command() -> None:
    """Have OpenReview tell the service of each change at once. Polling goes on regardless."""


@hook_command.command()
@common.venue
@_discard_option
def install(venue: str, discard: bool) -> None:
    """Add the script to the venue's stages. Run it again after setting up or re-running one."""
    with installation(venue) as context, context.openreview() as client:
        client.wait_out_limits(_announce_wait)
        names = read_live_names(client, venue)
        with context.store.writing() as connection:
            secret = venue_secret(connection, venue, context.settings.key())
        on_losses = _list_losses if discard else refuse_losses
        hooked = install_hook(client, names, context.addresses.webhook, secret, on_losses)
        click.echo(f"Installed in: {', '.join(hooked) or 'nothing, since no stage is set up yet'}.")
        if context.addresses.is_local:
            warning = f"OpenReview can't reach {context.addresses.base}. Set CHAIRSIDE_PUBLIC_URL."
            console.print(f"{warning} Then run this again.", style="yellow")


@hook_command.command()
@common.venue
@_discard_option
def remove(venue: str, discard: bool) -> None:
    """Take the script and its secret out. The venue's own scripts stay."""
    with installation() as context, context.openreview() as client:
        client.wait_out_limits(_announce_wait)
        on_losses = _list_losses if discard else refuse_losses
        hooked = remove_hook(client, read_live_names(client, venue), on_losses)
    click.echo(f"Removed from: {', '.join(hooked) or 'nothing, since it was not installed'}.")


def _list_losses(losses: Sequence[LostSetting]) -> None:
    click.echo("These settings are being undone. Keep this list, to put them back on OpenReview:")
    for loss in losses:
        click.echo(f"  {loss}")


def _announce_wait(limit: TryLaterError) -> None:
    console.print(f"{limit} Waiting...")


_AUDIENCES = {audience.replace("_", "-"): audience for audience in Audience}
_DESCRIPTIONS = {
    Audience.PROGRAM_CHAIRS: "the program chairs alone",
    Audience.SENIOR_AREA_CHAIRS: "the program chairs, and each submission's senior area chairs",
    Audience.AREA_CHAIRS: "the program chairs, and each submission's senior area and area chairs",
}
_readers = click.option(
    "--readers",
    type=click.Choice(list(_AUDIENCES)),
    default="program-chairs",
    show_default=True,
    help="The widest role that reads a note. Area chairs read those of their own submissions.",
)


@click.group("posting")
def posting_command() -> None:
    """One note for the chairs in each submission's forum. It is off at first."""


@posting_command.command()
@common.venue
@click.option(
    "--show", type=click.IntRange(0), default=3, show_default=True, help="Notes to print."
)
@_readers
def preview(venue: str, show: int, readers: str) -> None:
    """A dry run: show what would be posted, and to whom. Nothing is written."""
    count, posting = 0, Posting(_AUDIENCES[readers], has_summary=True)
    with installation(venue) as context, context.openreview() as client:
        with context.store.reading() as connection:
            names = connected_names(connection, venue)
            ids = sorted(stored_submission_ids(connection, venue))
        members = program_chairs(client, names)
        for batch in batches(ids):
            for note, earlier in notes_to_post(context, names, members, batch, posting):
                if (count := count + 1) <= show:
                    click.echo(f"--- {'Update' if earlier else 'New note'} in forum {note.forum}")
                    click.echo(f"Readers: {', '.join(note.readers)}")
                    click.echo(f"Except: {', '.join(note.nonreaders)}")
                    click.echo(f"Summary: {note.summary}\n\n{note.markdown}\n")
    click.echo(f"{counted(count, 'note')} would be posted or updated. Nothing was written.")


@posting_command.command()
@common.venue
@_readers
def on(venue: str, readers: str) -> None:
    """Create the notes' invitation on OpenReview, and start posting.

    Run it again with other readers to share the posted notes, or to take them back.
    """
    with installation(venue) as context, context.openreview() as client:
        with context.store.reading() as connection:
            names = connected_names(connection, venue)
        turn_on_posting(client, context.store, names, _AUDIENCES[readers])
    click.echo(f"Posting is on, through {names.report_invitation}.")
    click.echo(f"Readers: {_DESCRIPTIONS[_AUDIENCES[readers]]}.")


@posting_command.command()
@common.venue
def off(venue: str) -> None:
    """Stop posting. The notes stay as they are."""
    with installation(venue) as context, context.store.writing() as connection:
        POSTING.remove(connection, venue)
        posted = load_posted(connection, venue).values()
    click.echo("Posting is off.")
    if shared := sum(note.audience is not Audience.PROGRAM_CHAIRS for note in posted):
        click.echo(
            f"Area chairs or their seniors can still read {counted(shared, 'note')}. To take them "
            "back, run `chairside posting on` without --readers, and let the service finish."
        )
