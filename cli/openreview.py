import click

from ..analytics.phrasing import counted
from ..core.db.database import batches
from ..core.db.venues import stored_submission_ids
from ..core.records import Audience
from ..plugin.openreview.posting import (
    POSTED,
    POSTING,
    Posting,
    create_report_invitation,
    program_chairs,
)
from ..workers import admin
from ..workers.jobs.sending import notes_to_post
from . import common
from .admin_installation import installation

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
            names = admin.connected_names(connection, venue)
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
    posting = Posting(_AUDIENCES[readers], has_summary=True, has_private_edits=True)
    with installation(venue) as context, context.openreview() as client:
        with context.store.reading() as connection:
            names = admin.connected_names(connection, venue)
        create_report_invitation(client, names, posting.audience)
        with context.store.writing() as connection:
            admin.start_posting(connection, venue, posting)
    click.echo(f"Posting is on, through {names.report_invitation}.")
    click.echo(f"Readers: {_DESCRIPTIONS[posting.audience]}.")


@posting_command.command()
@common.venue
def off(venue: str) -> None:
    """Stop posting. The notes stay as they are."""
    with installation(venue) as context, context.store.writing() as connection:
        POSTING.remove(connection, venue)
        posted = POSTED.all(connection, venue).values()
    click.echo("Posting is off.")
    if shared := sum(note.audience is not Audience.PROGRAM_CHAIRS for note in posted):
        click.echo(
            f"Area chairs or their seniors can still read {counted(shared, 'note')}. To take them "
            "back, run `chairside posting on` without --readers, and let the service finish."
        )
