import click

from ..core.store.venues import purge_venue
from . import options
from .installation import installation


@click.command("purge")
@options.venue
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
