import click

from ..analytics.phrasing import counted
from ..core.db import jobs
from .admin_installation import installation


@click.command("retry")
@click.argument("venue", required=False)
def retry_command(venue: str | None) -> None:
    """Run the jobs that failed again, in one venue or in all."""
    with installation(venue) as context, context.store.writing() as connection:
        count = jobs.retry(connection, venue)
    click.echo(f"{counted(count, 'job')} will run again.")
