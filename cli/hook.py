import click

from ..plugin.openreview.hook import install_hook, remove_hook
from ..plugin.signatures import venue_secret
from ..workers.service.setup import read_live_names
from . import options
from .console import console
from .installation import installation


@click.group("hook")
def command() -> None:
    """Have OpenReview tell the service of each change at once. Polling goes on regardless."""


@command.command()
@options.venue
def install(venue: str) -> None:
    """Add the script to the venue's stages. Run it again after setting up or re-running one."""
    with installation(venue) as context, context.openreview() as client:
        names = read_live_names(client, venue)
        with context.store.writing() as connection:
            secret = venue_secret(connection, venue, context.settings.key())
        hooked = install_hook(client, names, context.addresses.webhook, secret)
        click.echo(f"Installed in: {', '.join(hooked) or 'nothing, since no stage is set up yet'}.")
        if context.addresses.is_local:
            warning = f"OpenReview can't reach {context.addresses.base}. Set CHAIRSIDE_PUBLIC_URL."
            console.print(f"{warning} Then run this again.", style="yellow")


@command.command()
@options.venue
def remove(venue: str) -> None:
    """Take the script and its secret out. The venue's own scripts stay."""
    with installation() as context, context.openreview() as client:
        hooked = remove_hook(client, read_live_names(client, venue))
    click.echo(f"Removed from: {', '.join(hooked) or 'nothing, since it was not installed'}.")
