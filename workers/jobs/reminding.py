"""The job that sends one reminder through OpenReview. In doubt it sends none, and never two."""

from contextlib import suppress

import structlog
from sqlalchemy import Connection

from ...analytics.cycle.debts import Debt, debts_of
from ...core.errors import TryLaterError
from ...core.store import jobs
from ...core.store.jobs import Claim
from ...plugin.chairs.stored_reports import ReportView, entries_for
from ...plugin.mail.reminding import OUTBOX, Delivery, Letter, call_off, note_delivery
from ...plugin.openreview.messages import MaybeSentError, NotSentError, send_reminder
from ...plugin.openreview.names import CONNECTED, VenueNames
from .context import Context

log = structlog.get_logger(__name__)


def remind(context: Context, claim: Claim) -> None:
    venue, (key,), store = claim.venue, claim.subjects, context.store
    # The letter is taken out first, so a worker that dies while sending leaves none to send again.
    with store.writing() as connection:
        letter, names = OUTBOX.get(connection, venue, key), CONNECTED.get(connection, venue)
        if letter is None or key not in jobs.held(connection, claim):
            return
        OUTBOX.remove(connection, venue, [key])
        if names is None or (debt := _still_owed(connection, venue, key, letter)) is None:
            call_off(connection, venue, key)
            return
        note_delivery(connection, venue, key, Delivery.UNSURE)
    try:
        with suppress(MaybeSentError):
            _send(context, names, debt, letter)
            with store.writing() as connection:
                note_delivery(connection, venue, key, Delivery.SENT)
    except NotSentError as refusal:
        log.warning("reminder not sent", reason=str(refusal))
        with store.writing() as connection:
            note_delivery(connection, venue, key, Delivery.REFUSED, str(refusal))
    except TryLaterError:
        with store.writing() as connection:
            OUTBOX.put(connection, venue, letter, key)
            note_delivery(connection, venue, key, Delivery.WAITING)
        raise


def _still_owed(connection: Connection, venue: str, key: str, letter: Letter) -> Debt | None:
    """A rate limit can hold a reminder up for hours, in which the review may arrive."""
    views = {letter.submission_id: ReportView(letter.audience)}
    entries = entries_for(connection, venue, views).values()
    debts = (debt for debt in debts_of(entries, None) if debt.key == key and debt.can_be_reminded)
    return next(debts, None)


def _send(context: Context, names: VenueNames, debt: Debt, letter: Letter) -> None:
    duty, wording = debt.duty, letter.wording
    if debt.entry.number is None:
        raise NotSentError("OpenReview hasn't told the submission's number.")
    with context.openreview() as client:
        send_reminder(
            client,
            names,
            debt.entry.number,
            duty.person.signature,
            duty.owes,
            wording.subject,
            wording.message,
            due=letter.due,
        )
