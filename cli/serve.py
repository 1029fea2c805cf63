"""`chairside serve`, which runs the whole service."""

import click

from ..core.db.accounts import is_unclaimed
from ..core.logs import start_logging
from ..core.settings import load_settings
from ..plugin.ingest.upgrade import open_upgraded_store
from ..plugin.service.urls import ServedUrl, ServiceUrls, address_of
from ..plugin.webhooks import Verifier
from ..workers.supervisor import listen, supervise
from . import common


@click.command("serve")
@common.host
@common.port
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many workers run the models. By default one for each core, up to 4.",
)
def serve_command(host: str, port: int, jobs: int | None) -> None:
    """Run the web process, the workers and the scheduler, until stopped."""
    settings = load_settings()
    # A bad setting should end the command here, and not have its children fail over and over.
    with open_upgraded_store(settings) as store:
        Verifier(settings, store)
        with store.writing() as connection:
            needs_owner = is_unclaimed(connection)
    with listen(host, port) as listener:
        address = address_of(listener, settings)
        start_logging(settings, "serve")
        click.echo(f"Chairside is starting at {address}. Stop it with Ctrl-C.")
        if needs_owner:
            link = ServiceUrls(settings, ServedUrl(address)).claim()
            click.echo(f"Open this link to become its owner. It works once:\n\n  {link}\n")
        supervise(listener, {"CHAIRSIDE_PUBLIC_URL": address}, jobs)
