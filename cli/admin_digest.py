import click

from ..analytics.phrasing import counted
from ..core.db.jobs import JobKind, mark
from ..core.errors import ChairsideError
from ..core.permissions import chair_id
from ..plugin.service.chair_view import ROSTER, ChairView
from ..plugin.service.digest import OPT_OUTS, build_digest
from ..workers.jobs.sending_mailing import why_no_digests
from . import common
from .admin_installation import installation


@click.group("digest")
def digest_command() -> None:
    """Each chair's mail on what has changed since their last one."""


@digest_command.command()
@common.venue
@click.argument("address")
@click.option("--html", is_flag=True, help="Print the HTML version.")
def preview(venue: str, address: str, html: bool) -> None:
    """Print the digest that the chair with this ADDRESS would get now. Nothing is sent."""
    with installation(venue) as context, context.store.reading() as connection:
        if (chair := ROSTER.get(connection, venue, chair_id(address))) is None:
            raise ChairsideError(f"{address} is not on the roster of {venue}.")
        digest = build_digest(connection, ChairView(venue, chair, context.pseudonyms))
    if digest is None:
        click.echo("There is no news, so nothing would be sent.")
        return
    mail = digest.as_mail(context.addresses)
    click.echo(mail.html if html else f"Subject: {mail.subject}\n\n{mail.text}")


@digest_command.command()
@common.venue
def send(venue: str) -> None:
    """Have the service send the digests now, ahead of the schedule."""
    with installation(venue) as context, context.store.writing() as connection:
        if obstacle := why_no_digests(connection, venue, context.settings):
            raise ChairsideError(f"No digest was sent. {obstacle}")
        if not (roster := ROSTER.all(connection, venue)):
            raise ChairsideError(f"No digest was sent. {venue} has no roster of chairs yet.")
        chairs = roster.keys() - OPT_OUTS.all(connection, venue).keys()
        mark(connection, venue, JobKind.DIGEST, chairs)
    click.echo(f"Of {counted(len(chairs), 'chair')} with digests on, those with news will get one.")
