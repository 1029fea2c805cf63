"""The job that posts and updates the chairs' note in each forum on OpenReview."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from ...analytics import phrasing
from ...analytics.pages.summary import summarize
from ...analytics.pages.templating import render
from ...core.codec import digest
from ...core.db import jobs
from ...core.db.accounts import load_roster
from ...core.db.jobs import Claim, JobKind
from ...core.db.venues import load_submissions
from ...core.errors import TryLaterError
from ...core.records import Audience, Submission
from ...core.report import Report
from ...plugin.openreview.names import CONNECTED, VenueNames
from ...plugin.openreview.people import PANELS, Panel
from ...plugin.openreview.posting import (
    POSTING,
    ForumNote,
    PostedNote,
    Posting,
    Readership,
    ReadershipRules,
    create_report_invitation,
    load_posted,
    program_chairs,
    publish,
    save_posted,
)
from ...plugin.service.redaction import redacted, without_unknown_people
from ...plugin.service.stored_reports import ALL_CHAIRS, ReportView, reports_for
from ...plugin.service.venue_state import FORUM_READERS, misses_a_conflict
from .context import Context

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
