from datetime import timedelta

import click

from ..core.errors import ChairsideError
from ..core.permissions import chair_id
from ..plugin.service.chair_view import venues_of
from .admin_installation import installation
from .common_console import console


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
            if not venues_of(connection, chair_id(address)):
                raise ChairsideError(f"{address} is on no roster. See `chairside venue roster`.")
        addresses = context.addresses
    click.echo(addresses.sign_in(chair_id(address), timedelta(hours=hours)))
    if addresses.is_local and not context.settings.has_public_url:
        console.print("This link works on this machine. For others, set CHAIRSIDE_PUBLIC_URL.")
