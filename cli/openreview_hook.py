from collections.abc import Sequence

import click

from ..core.errors import TryLaterError
from ..plugin.openreview.hook import install_hook, refuse_losses, remove_hook
from ..plugin.openreview.hook_rebuild import Loss
from ..plugin.webhooks import venue_secret
from ..workers.admin import read_live_names
from . import common
from .admin_installation import installation
from .common_console import console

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


def _list_losses(losses: Sequence[Loss]) -> None:
    click.echo("These settings are being undone. Keep this list, to put them back on OpenReview:")
    for loss in losses:
        click.echo(f"  {loss}")


def _announce_wait(limit: TryLaterError) -> None:
    console.print(f"{limit} Waiting...")
