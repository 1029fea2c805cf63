import click

from ..analytics.phrasing import counted
from ..core.store.database import batches
from ..core.store.records import stored_submission_ids
from ..plugin.openreview.forum import POSTING, create_report_invitation, program_chairs
from ..workers.admin import setup
from ..workers.jobs.posting import notes_to_post
from . import options
from .installation import installation


@click.group("posting")
def command() -> None:
    """One note for the program chairs in each submission's forum. It is off at first."""


@command.command()
@options.venue
@click.option(
    "--show", type=click.IntRange(0), default=3, show_default=True, help="Notes to print."
)
def preview(venue: str, show: int) -> None:
    """A dry run: show what would be posted, and to whom. Nothing is written."""
    count = 0
    with installation(venue) as context, context.openreview() as client:
        with context.store.reading() as connection:
            names = setup.connected_names(connection, venue)
            ids = sorted(stored_submission_ids(connection, venue))
        members = program_chairs(client, names)
        for batch in batches(ids):
            for note, earlier in notes_to_post(context, names, members, batch):
                if (count := count + 1) <= show:
                    click.echo(f"--- {'Update' if earlier else 'New note'} in forum {note.forum}")
                    click.echo(f"Readers: {names.program_chairs}")
                    click.echo(f"Except: {', '.join(note.nonreaders)}\n\n{note.markdown}\n")
    click.echo(f"{counted(count, 'note')} would be posted or updated. Nothing was written.")


@command.command()
@options.venue
def on(venue: str) -> None:
    """Create the notes' invitation on OpenReview, and start posting."""
    with installation(venue) as context, context.openreview() as client:
        with context.store.reading() as connection:
            names = setup.connected_names(connection, venue)
        create_report_invitation(client, names)
        with context.store.writing() as connection:
            setup.start_posting(connection, venue)
    click.echo(f"Posting is on, through {names.report_invitation}.")


@command.command()
@options.venue
def off(venue: str) -> None:
    """Stop posting. The notes stay as they are."""
    with installation(venue) as context, context.store.writing() as connection:
        POSTING.remove(connection, venue)
    click.echo("Posting is off.")
