"""The jobs that send something: digests, sign-in links, reminders and forum notes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import Connection

from ...analytics import phrasing
from ...analytics.pages.summary import summarize
from ...analytics.pages.templating import render
from ...analytics.progress.tasks import PendingTask, pending_tasks_of
from ...core.codec import digest
from ...core.db import jobs
from ...core.db.installation_owners import load_owner
from ...core.db.jobs import Claim, JobKind
from ...core.db.roster import load_chair, load_roster
from ...core.db.venues import is_stored, load_submissions, stored_config
from ...core.errors import ChairsideError, TryLaterError
from ...core.permissions import Chair, ChairRole, Viewer
from ...core.records import Audience, Submission
from ...core.report import Report
from ...core.settings import Settings
from ...plugin.openreview.client import has_account
from ...plugin.openreview.names import CONNECTED, VenueNames
from ...plugin.openreview.people import PANELS, Panel
from ...plugin.openreview.posting import (
    POSTING,
    ForumNote,
    MaybeSentError,
    NotSentError,
    PostedNote,
    Posting,
    Readership,
    ReadershipRules,
    create_report_invitation,
    load_posted,
    program_chairs,
    publish,
    save_posted,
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
from ...plugin.service.redaction import redacted, without_unknown_people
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
    ALL_CHAIRS,
    WHOLE,
    ReportView,
    entries_for,
    reported_ids,
    reports_for,
)
from ...plugin.service.venue_state import FORUM_READERS, misses_a_conflict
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


def _wait_for_findings(connection: Connection, venue: str) -> None:
    """Put a digest off while preliminary reports are being completed, as it would lack flags."""
    steps = (JobKind.FIGURES, JobKind.FIT, JobKind.REPORT)
    if any(row.pending and row.kind in steps for row in jobs.backlog(connection, venue)):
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
    entries = entries_for(connection, venue, views, with_reviews=True).values()
    is_coming = jobs.is_pending(connection, venue, JobKind.REPORT, letter.submission_id)
    if not entries and (is_coming or jobs.is_pending(connection, venue, JobKind.FIT)):
        raise TryLaterError("The report is being made.", datetime.now(UTC) + _WAIT_FOR_REPORT)
    if letter.review_id is not None:
        requests = load_requests(connection, venue).get(letter.submission_id, ())
        is_wanted = any(request.review_id == letter.review_id for request in requests)
        tasks = (
            task_of_reviewer(e, letter.review_id) for e in entries if e.is_active and is_wanted
        )
        return next(tasks, None)
    pending_tasks = (
        pending_task
        for pending_task in pending_tasks_of(entries, None)
        if pending_task.key == key and pending_task.can_be_reminded
    )
    return next(pending_tasks, None)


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


_FLAGS_IN_A_LINE = 3


def post_notes(context: Context, claim: Claim) -> None:
    """Post or update the chairs' note in each of the claimed forums."""
    venue, store = claim.venue, context.store
    with store.reading() as connection:
        names, posting = CONNECTED.get(connection, venue), POSTING.get(connection, venue)
    if names is None or posting is None:
        return
    with context.openreview() as client:
        members = program_chairs(client, names)
        if not posting.has_private_edits:
            create_report_invitation(client, names, posting.audience)
            with store.writing() as connection:
                if POSTING.get(connection, venue) == posting:
                    POSTING.put(connection, venue, replace(posting, has_private_edits=True))
        if _needs_new_fit(context, venue, members):
            return
        for note, earlier in notes_to_post(context, names, members, claim.subjects):
            if context.stopping.is_set():
                raise TryLaterError("The worker is stopping.", datetime.now(UTC))
            note_id = publish(client, names, note, earlier.note_id if earlier else None)
            with store.writing() as connection:
                if not jobs.finish(connection, claim, [note.forum]):
                    # The lease has lapsed, so the rest of the batch is another worker's now.
                    return
                save_posted(
                    connection, venue, note.forum, PostedNote(note_id, note.gist, note.audience)
                )


def _needs_new_fit(context: Context, venue: str, members: Iterable[str]) -> bool:
    """Record who reads the notes, and ask for a fit if the present one counts their conflicts.

    The fit makes every report due, and with it every note.
    """
    with context.store.writing() as connection:
        FORUM_READERS.put(connection, venue, frozenset(map(context.pseudonyms, members)))
    with context.store.reading() as connection:
        if not misses_a_conflict(connection, venue, context.pseudonyms):
            return False
    with context.store.writing() as connection:
        jobs.mark(connection, venue, JobKind.FIT)
    return True


def notes_to_post(
    context: Context,
    names: VenueNames,
    members: Iterable[str],
    ids: Sequence[str],
    posting: Posting | None = None,
) -> list[tuple[ForumNote, PostedNote | None]]:
    """Return the notes that are missing or out of date, each with what was posted before.

    `members` are those of the program chairs' group. `posting` is by default the venue's own.
    """
    venue = names.id
    with context.store.reading() as connection:
        posting = posting or POSTING.get(connection, venue) or Posting()
        rules = ReadershipRules(
            names, members, load_roster(connection, venue).values(), context.pseudonyms
        )
        own = load_submissions(connection, venue, ids)
        panels = PANELS.some(connection, venue, (str(one.number) for one in own.values()))
        readerships = {
            id: rules.readership(one, panels.get(str(one.number), Panel()), posting.audience)
            for id, one in own.items()
            # Without its number, a submission's authors can't be shut out.
            if one.number is not None
        }
        views = {id: ReportView(own.audience, ALL_CHAIRS) for id, own in readerships.items()}
        found = reports_for(connection, venue, views)
        # Completing a report makes its note due again.
        reports = {id: report for id, report in found.items() if not report.is_preliminary}
        mentioned = {id for report in reports.values() for id in report.mentions}
        others = load_submissions(connection, venue, mentioned)
        posted = load_posted(connection, venue, ids)
    notes = (
        _note(context, venue, report, others, readerships[id], posting)
        for id, report in sorted(reports.items())
        if report.paper.threads or id in posted
    )
    return [
        (note, earlier)
        for note in notes
        if (earlier := posted.get(note.forum)) is None or earlier.gist != note.gist
    ]


def _note(
    context: Context,
    venue: str,
    report: Report,
    mentioned: Mapping[str, Submission],
    readership: Readership,
    posting: Posting,
) -> ForumNote:
    audience, forum = readership.audience, report.paper.id
    report = without_unknown_people(redacted(report, readership.viewers, mentioned), audience)
    link = "" if context.addresses.is_local else context.addresses.submission(venue, forum)
    text = render(
        "reports/forum_note.md",
        report=report,
        summary=summarize(report),
        link=link,
        is_shared=audience is not Audience.PROGRAM_CHAIRS,
        text=phrasing.escape_markdown,
    )
    summary = _one_line(report) if posting.has_summary else ""
    # The notes of the first release keep their gist, and so are not all posted again.
    newer = (readership.readers, summary) if posting.has_summary else ()
    return ForumNote(
        forum=forum,
        markdown=text,
        summary=summary,
        audience=audience,
        readers=readership.readers,
        nonreaders=readership.nonreaders,
        gist=digest(repr((_what_matters(report), readership.nonreaders, link, *newer))),
    )


def _one_line(report: Report) -> str:
    """Name the flags, for OpenReview's consoles, which show the ratings themselves."""
    labels = [flag.label for flag in report.flags]
    if len(labels) > _FLAGS_IN_A_LINE:
        labels[_FLAGS_IN_A_LINE:] = [f"and {len(labels) - _FLAGS_IN_A_LINE} more"]
    return "; ".join(labels) or "Nothing flagged"


def _what_matters(report: Report) -> tuple[object, ...]:
    """Return the facts and flags. Estimates drift with every fit, which is not worth an edit."""
    paper = report.paper
    return (
        [(t.id, t.rating_before, t.review.rating, bool(t.responses)) for t in paper.threads],
        [digest(thread.review.text) for thread in paper.threads],
        sorted((flag.reason.value, flag.evidence) for flag in report.flags),
        paper.decision and paper.decision.label,
        paper.submission.status.value,
        report.acceptance is None,
        report.concern_counts,
        *sorted(report.mentions),
    )
