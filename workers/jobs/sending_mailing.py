"""The jobs that send mail: a chair's digest, and a sign-in link."""

import structlog
from sqlalchemy import Connection

from ...core.db import jobs
from ...core.db.jobs import Claim
from ...core.db.venues_venues import stored_config
from ...core.errors import ChairsideError
from ...core.permissions import Chair
from ...core.settings import Settings
from ...plugin.openreview.client import has_account
from ...plugin.openreview.names import CONNECTED
from ...plugin.service.chair_view import ROSTER, ChairView
from ...plugin.service.digest import OPT_OUTS, Digest, build_digest, record_sent
from ...plugin.service.mail import NO_MAIL_SERVER, has_smtp, send_mail
from ...plugin.service.mail_sign_in import sign_in_mail
from .context import Context

SIGN_IN_PAUSES = (1, 2, 5) + (10,) * 90
"""A chair is waiting, so a mail server that is away is tried often, for a quarter of an hour."""

_NOT_CONNECTED = "Digests can go through OpenReview only for a connected venue."

log = structlog.get_logger(__name__)


def why_no_digests(connection: Connection, venue: str, settings: Settings) -> str:
    """Return what keeps this venue's digests from going out, or "" if nothing does."""
    if stored_config(connection, venue).digest.channel == "smtp":
        return "" if has_smtp(settings) else NO_MAIL_SERVER
    if CONNECTED.get(connection, venue) is None:
        return _NOT_CONNECTED
    return "" if has_account(settings) else "There is no OpenReview account to send digests with."


def send_digest(context: Context, claim: Claim) -> None:
    """It is recorded after it is sent. A crash in between repeats a digest, but loses none."""
    venue, (chair_id,) = claim.venue, claim.subjects
    with context.store.reading() as connection:
        chair = ROSTER.get(connection, venue, chair_id)
        if chair is None or OPT_OUTS.get(connection, venue, chair_id):
            log.info("digest skipped", reason="opted out, or off the roster", chair=chair_id)
            return
        digest = build_digest(connection, ChairView(venue, chair, context.pseudonyms))
        channel = stored_config(connection, venue).digest.channel
    if digest is None:
        log.info("digest skipped", reason="no news", chair=chair_id)
        return
    if channel == "smtp":
        send_mail(context.settings, chair, digest.as_mail(context.addresses))
    else:
        _send_through_openreview(context, chair, digest)
    with context.store.writing() as connection:
        if jobs.finish(connection, claim, claim.subjects):
            record_sent(connection, digest)


def send_sign_in_link(context: Context, claim: Claim) -> None:
    """By SMTP alone: other program chairs can read what a venue sends through OpenReview."""
    with context.store.reading() as connection:
        chair = ROSTER.get(connection, claim.venue, claim.subjects[0])
    if chair:
        send_mail(context.settings, chair, sign_in_mail(chair, context.addresses))


def _send_through_openreview(context: Context, chair: Chair, digest: Digest) -> None:
    with context.store.reading() as connection:
        names = CONNECTED.get(connection, digest.venue)
    if names is None:
        raise ChairsideError(_NOT_CONNECTED)
    subject, message = digest.as_openreview_message(context.addresses)
    recipients = [chair.profile_id or chair.email]
    with context.openreview() as client:
        client.call(
            lambda api: api.post_message(
                subject, recipients, message, names.meta_invitation, signature=names.id
            )
        )
