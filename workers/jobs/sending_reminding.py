"""The job that sends one reminder through OpenReview. In doubt it sends none, and never two."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import Connection

from ...analytics.progress.tasks_debts import PendingTask, pending_tasks_of
from ...core.db import jobs
from ...core.db.jobs import Claim, JobKind
from ...core.db.venues import load_submissions
from ...core.errors import ChairsideError, TryLaterError
from ...core.permissions import ChairRole, Viewer
from ...plugin.openreview.names import CONNECTED, VenueNames
from ...plugin.openreview.posting_messages import MaybeSentError, NotSentError, send_reminder
from ...plugin.service.chair_view import ROSTER
from ...plugin.service.reminders import OUTBOX, Letter, ReminderStatus, call_off, note_delivery
from ...plugin.service.stored_reports import ReportView, entries_for
from .context import Context

_WAIT_FOR_REPORT = timedelta(seconds=30)
# It gives no reason, since an area chair must not learn that a program chair has a conflict.
_NOT_THIS_WAY = "Chairside can't send messages about this submission. Write from its forum."

log = structlog.get_logger(__name__)


def remind(context: Context, claim: Claim) -> None:
    venue, (key,), store = claim.venue, claim.subjects, context.store
    # The letter is taken out first, so a worker that dies while sending leaves none to send again.
    with store.writing() as connection:
        letter, names = OUTBOX.get(connection, venue, key), CONNECTED.get(connection, venue)
        if letter is None or key not in jobs.held(connection, claim):
            return
        OUTBOX.remove(connection, venue, [key])
        pending_task = _still_owed(connection, venue, key, letter)
        if pending_task is None:
            call_off(connection, venue, key)
            return
        if names is None:
            note_delivery(
                connection, venue, key, ReminderStatus.REFUSED, "The venue was disconnected."
            )
            return
        if _is_hidden_from_a_program_chair(context, connection, venue, letter.submission_id):
            note_delivery(connection, venue, key, ReminderStatus.REFUSED, _NOT_THIS_WAY)
            return
        note_delivery(connection, venue, key, ReminderStatus.UNSURE)
    try:
        with suppress(MaybeSentError):
            _send(context, names, pending_task, letter)
            with store.writing() as connection:
                note_delivery(connection, venue, key, ReminderStatus.SENT)
    except NotSentError as refusal:
        log.warning("reminder not sent", reason=str(refusal))
        with store.writing() as connection:
            note_delivery(connection, venue, key, ReminderStatus.REFUSED, str(refusal))
    except TryLaterError:
        with store.writing() as connection:
            OUTBOX.put(connection, venue, letter, key)
            note_delivery(connection, venue, key, ReminderStatus.WAITING)
        raise


def _is_hidden_from_a_program_chair(
    context: Context, connection: Connection, venue: str, submission_id: str
) -> bool:
    """Tell whether a message would reach a conflicted chair, who can look up all the venue's."""
    submission = load_submissions(connection, venue, [submission_id]).get(submission_id)
    roster = ROSTER.all(connection, venue).values()
    chairs = (chair for chair in roster if chair.role is ChairRole.PROGRAM_CHAIR)
    viewers = (Viewer.of(chair, context.pseudonyms) for chair in chairs)
    return submission is None or not all(one.can_view_submission(submission) for one in viewers)


def _still_owed(connection: Connection, venue: str, key: str, letter: Letter) -> PendingTask | None:
    """A rate limit can hold a reminder up for hours, in which the review may arrive."""
    views = {letter.submission_id: ReportView(letter.audience)}
    entries = entries_for(connection, venue, views).values()
    is_coming = jobs.is_pending(connection, venue, JobKind.REPORT, letter.submission_id)
    if not entries and (is_coming or jobs.is_pending(connection, venue, JobKind.FIT)):
        raise TryLaterError("The report is being made.", datetime.now(UTC) + _WAIT_FOR_REPORT)
    pending_tasks = (
        pending_task
        for pending_task in pending_tasks_of(entries, None)
        if pending_task.key == key and pending_task.can_be_reminded
    )
    return next(pending_tasks, None)


def _send(context: Context, names: VenueNames, pending_task: PendingTask, letter: Letter) -> None:
    task, wording = pending_task.task, letter.wording
    if pending_task.entry.number is None:
        raise NotSentError("OpenReview hasn't told the submission's number.")
    try:
        client = context.openreview()
    except ChairsideError as error:
        raise NotSentError(str(error)) from error
    with client:
        send_reminder(
            client,
            names,
            pending_task.entry.number,
            task.person.signature,
            task.owes,
            wording.subject,
            wording.message,
            due=letter.due,
        )
