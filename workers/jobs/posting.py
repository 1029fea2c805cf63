"""The job that keeps each submission's note on OpenReview up to date."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from ...analytics.reports.summary import summarize
from ...analytics.templating import render
from ...core.access import Chair, ChairRole, Viewer
from ...core.codec import digest
from ...core.errors import TryLaterError
from ...core.pseudonyms import Pseudonyms
from ...core.records import Submission
from ...core.reports import Report
from ...core.store import jobs
from ...core.store.jobs import Claim
from ...core.store.records import load_submissions
from ...plugin import markdown
from ...plugin.chairs.desk import ROSTER
from ...plugin.chairs.redaction import redacted
from ...plugin.chairs.stored_reports import REPORTS
from ...plugin.openreview.forum import POSTED, POSTING, ForumNote, Posted, program_chairs, publish
from ...plugin.openreview.names import CONNECTED, VenueNames
from .context import Context


def post_notes(context: Context, claim: Claim) -> None:
    venue, store = claim.venue, context.store
    with store.reading() as connection:
        names, is_on = CONNECTED.get(connection, venue), POSTING.get(connection, venue)
    if names is None or not is_on:
        return
    with context.openreview() as client:
        members = program_chairs(client, names)
        for note, earlier in notes_to_post(context, names, members, claim.subjects):
            if context.stopping.is_set():
                raise TryLaterError("The worker is stopping.", datetime.now(UTC))
            note_id = publish(client, names, note, earlier.note_id if earlier else None)
            with store.writing() as connection:
                if not jobs.finish(connection, claim, [note.forum]):
                    # The lease has lapsed, so the rest of the batch is another worker's now.
                    return
                POSTED.put(connection, venue, Posted(note_id, note.gist), note.forum)


def notes_to_post(
    context: Context, names: VenueNames, members: Iterable[str], ids: Sequence[str]
) -> list[tuple[ForumNote, Posted | None]]:
    """The notes that are missing or out of date, each with what was posted before.

    `members` are those of the program chairs' group.
    """
    with context.store.reading() as connection:
        reports = REPORTS.some(connection, names.id, ids)
        mentioned = {id for report in reports.values() for id in report.mentions}
        submissions = load_submissions(connection, names.id, {*ids, *mentioned})
        posted = POSTED.some(connection, names.id, ids)
        roster = ROSTER.all(connection, names.id).values()
    readers = _readers(members, roster, context.pseudonyms)
    notes = (
        _note(context, names, report, submissions, readers)
        for id, report in sorted(reports.items())
        # Without its number, a submission's authors can't be shut out.
        if id in submissions and submissions[id].number is not None
        if report.dossier.threads or id in posted
    )
    return [
        (note, earlier)
        for note in notes
        if (earlier := posted.get(note.forum)) is None or earlier.gist != note.gist
    ]


def _readers(
    members: Iterable[str], roster: Iterable[Chair], pseudonyms: Pseudonyms
) -> list[tuple[Chair, Viewer]]:
    """The roster adds conflicts, and ties together the names under which one person goes."""
    chairs = [Chair(email=member, role=ChairRole.PROGRAM_CHAIR) for member in members]
    names = {chair.email.casefold() for chair in chairs}
    chairs += (
        chair
        for chair in roster
        if chair.role is ChairRole.PROGRAM_CHAIR or names & set(map(str.casefold, chair.identities))
    )
    return [(chair, Viewer.of(chair, pseudonyms)) for chair in chairs]


def _note(
    context: Context,
    names: VenueNames,
    report: Report,
    submissions: Mapping[str, Submission],
    readers: Sequence[tuple[Chair, Viewer]],
) -> ForumNote:
    submission = submissions[report.dossier.id]
    admitted = [viewer for _, viewer in readers if not viewer.has_conflict(submission)]
    report = redacted(report, admitted, submissions)
    shut_out = {
        identity
        for chair, viewer in readers
        if viewer.has_conflict(submission)
        for identity in chair.identities
    }
    nonreaders = (names.authors_of(submission.number or 0), *sorted(shut_out))
    link = (
        "" if context.addresses.is_local else context.addresses.submission(names.id, submission.id)
    )
    text = render(
        "forum_note.md", report=report, summary=summarize(report), link=link, text=markdown.escape
    )
    gist = digest(repr((_what_matters(report), nonreaders, link)))
    return ForumNote(forum=submission.id, markdown=text, nonreaders=nonreaders, gist=gist)


def _what_matters(report: Report) -> tuple[object, ...]:
    """Facts and flags. Estimates drift with every fit, and that alone is not worth an edit."""
    dossier = report.dossier
    return (
        [(t.id, t.rating_before, t.review.rating, bool(t.responses)) for t in dossier.threads],
        [digest(thread.review.text) for thread in dossier.threads],
        sorted((flag.reason.value, flag.evidence) for flag in report.flags),
        dossier.decision and dossier.decision.label,
        dossier.submission.status.value,
        report.acceptance is None,
        *sorted(report.mentions),
    )
