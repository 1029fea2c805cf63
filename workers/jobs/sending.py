"""The jobs that send a message: a digest, a sign-in link or a reminder."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import Connection

from ...analytics.progress.tasks import PendingTask, pending_tasks_of
from ...core.db import jobs
from ...core.db.accounts import load_chair, load_owner, load_roster
from ...core.db.jobs import Claim, JobKind
from ...core.db.venues import is_stored, load_submissions, stored_config
from ...core.errors import ChairsideError, TryLaterError
from ...core.permissions import Chair, ChairRole, Viewer
from ...core.settings import Settings
from ...plugin.ingest.importing import describe_unfinished_import
from ...plugin.openreview.client import has_account
from ...plugin.openreview.names import CONNECTED, VenueNames
from ...plugin.openreview.posting import (
    MaybeSentError,
    NotSentError,
    send_reminder,
)
from ...plugin.service.chair_view import ChairView, venue_title
from ...plugin.service.digest import Digest, build_digest, opted_out, record_sent
from ...plugin.service.mail import (
    NO_MAIL_SERVER,
    has_smtp,
    invitation_mail,
    send_mail,
    sign_in_mail,
)
from ...plugin.service.reminders import (
    Letter,
    ReminderStatus,
    call_off,
    note_delivery,
    put_in_outbox,
    take_from_outbox,
)
from ...plugin.service.revisions import load_requests, task_of_reviewer
from ...plugin.service.stored_reports import (
    WHOLE,
    ReportView,
    entries_for,
    reported_ids,
    reports_for,
)
from .context import Context

log = structlog.get_logger(__name__)

SIGN_IN_PAUSES = (1, 2, 5) + (10,) * 90
"""A chair is waiting, so a mail server that is away is tried often, for a quarter of an hour."""

_NOT_CONNECTED = "Digests can go through OpenReview only for a connected venue."


def why_no_digests(connection: Connection, venue: str, settings: Settings) -> str:
    """Return what keeps this venue's digests from going out, or "" if nothing does."""
    if stored_config(connection, venue).digest.channel == "smtp":
        return "" if has_smtp(settings) else NO_MAIL_SERVER
    if CONNECTED.get(connection, venue) is None:
        return _NOT_CONNECTED
    return "" if has_account(settings) else "There is no OpenReview account to send digests with."


def send_digest(context: Context, claim: Claim) -> None:
    """Send one chair's digest, then record it. A crash in between repeats it, but loses none."""
    venue, (chair_id,) = claim.venue, claim.subjects
    with context.store.reading() as connection:
        chair = load_chair(connection, venue, chair_id)
        if chair is None or chair_id in opted_out(connection, venue):
            log.info("digest skipped", reason="opted out, or off the roster", chair=chair_id)
            return
        _wait_for_findings(connection, venue)
        chair_view = ChairView(venue, chair, context.pseudonyms)
        digest = build_digest(connection, chair_view, chair_view.queue(connection))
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


def _wait_for_findings(connection: Connection, venue: str) -> None:
    """Put a digest off while an import or the reports are incomplete, as it would mislead."""
    if unfinished := describe_unfinished_import(connection, venue):
        raise TryLaterError(unfinished, datetime.now(UTC) + _WAIT_FOR_IMPORT)
    if jobs.has_pending(connection, venue, jobs.REPORTING):
        views = dict.fromkeys(reported_ids(connection, venue), WHOLE)
        if any(entry.is_preliminary for entry in entries_for(connection, venue, views).values()):
            until = datetime.now(UTC) + _WAIT_FOR_REPORT
            raise TryLaterError("The reviews are still being read.", until)


def send_sign_in_link(context: Context, claim: Claim) -> None:
    """Mail a sign-in link. It never goes through OpenReview, where other chairs could read it."""
    with context.store.reading() as connection:
        (id,) = claim.subjects
        is_invitation = claim.kind is JobKind.INVITE
        chair = load_chair(connection, claim.venue, id) or load_owner(connection, id)
        title = venue_title(connection, claim.venue) if is_invitation else ""
    if chair and is_invitation:
        send_mail(context.settings, chair, invitation_mail(chair, title, context.addresses))
    elif chair:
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


_WAIT_FOR_REPORT = timedelta(seconds=30)
_WAIT_FOR_IMPORT = timedelta(minutes=10)
# It gives no reason, since an area chair must not learn that a program chair has a conflict.
_NOT_THIS_WAY = "Chairside can't send messages about this submission. Write from its forum."


def remind(context: Context, claim: Claim) -> None:
    """Send one reminder through OpenReview. In doubt it sends none, and never two."""
    venue, (key,), store = claim.venue, claim.subjects, context.store
    # The letter is taken out first, so a worker that dies while sending leaves none to send again.
    with store.writing() as connection:
        if key not in jobs.held(connection, claim):
            return
        letter, names = take_from_outbox(connection, venue, key), CONNECTED.get(connection, venue)
        if letter is None:
            return
        pending_task = _still_owed(connection, venue, key, letter)
        if pending_task is None:
            call_off(connection, venue, key)
            return
        if names is None or _is_hidden_from_a_program_chair(
            context, connection, venue, letter.submission_id
        ):
            cause = _NOT_THIS_WAY if names else "The venue was disconnected."
            note_delivery(connection, venue, key, ReminderStatus.REFUSED, cause)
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
            # The venue may have been purged in the meantime.
            if is_stored(connection, venue):
                put_in_outbox(connection, venue, {key: letter})
                note_delivery(connection, venue, key, ReminderStatus.WAITING)
        raise


def _is_hidden_from_a_program_chair(
    context: Context, connection: Connection, venue: str, submission_id: str
) -> bool:
    """Tell whether a message would reach a conflicted chair, who can look up all the venue's."""
    submission = load_submissions(connection, venue, [submission_id]).get(submission_id)
    roster = load_roster(connection, venue).values()
    chairs = (chair for chair in roster if chair.role is ChairRole.PROGRAM_CHAIR)
    viewers = (Viewer.of(chair, context.pseudonyms) for chair in chairs)
    return submission is None or not all(one.can_view_submission(submission) for one in viewers)


def _still_owed(connection: Connection, venue: str, key: str, letter: Letter) -> PendingTask | None:
    """Return the task if it is still pending. A rate limit can hold a reminder up for hours."""
    views = {letter.submission_id: ReportView(letter.audience)}
    report = reports_for(connection, venue, views).get(letter.submission_id)
    is_coming = jobs.is_pending(connection, venue, JobKind.REPORT, letter.submission_id)
    if report is None and (is_coming or jobs.is_pending(connection, venue, JobKind.FIT)):
        raise TryLaterError("The report is being made.", datetime.now(UTC) + _WAIT_FOR_REPORT)
    if report is None:
        return None
    if letter.review_id is not None:
        requests = load_requests(connection, venue).get(letter.submission_id, ())
        if report.paper.is_active and any(one.review_id == letter.review_id for one in requests):
            return task_of_reviewer(report, letter.review_id)
        return None
    tasks = pending_tasks_of([report.entry()], None)
    return next((task for task in tasks if task.key == key and task.can_be_reminded), None)


def _send(context: Context, names: VenueNames, pending_task: PendingTask, letter: Letter) -> None:
    task = pending_task.task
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
            letter.subject,
            letter.message,
            due=letter.due,
        )
