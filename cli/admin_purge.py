import click

from ..core.db.venues_venues import purge_venue
from . import common
from .admin_installation import installation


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
