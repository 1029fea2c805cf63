"""Requests that a reviewer revise a faulty review, and what they do to the review's flags."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, delete, select

from ...analytics.progress.tasks import PendingTask
from ...analytics.triage.ranking import make_flag, names, weightiest_first
from ...core.codec import digest
from ...core.db.rows import from_row, save_rows, to_row
from ...core.db.schema import reminders, revision_requests
from ...core.permissions import Rights
from ...core.records import Audience, Review
from ...core.report import Flag, FlagStatus, Reason, Report
from ...core.venue import Thread
from ...core.workflow import Owed

# As much as a fault, so that the submission returns to where it stood in the queue.
_WEIGHT_OF_A_REVISION = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class RevisionRequest:
    """A chair has asked a reviewer to mend one fault. It lasts until a chair closes it."""

    submission_id: str
    review_id: str
    reason: Reason
    review_digest: str
    """It tells which version of the review the chair saw. Its text is not copied here."""
    chair_id: str
    audience: Audience
    """The place that this chair had on the submission."""
    mentions_others: bool
    """The fault was found by comparing with other submissions, which some chairs may not see."""
    by: str
    at: datetime
    was_refused: bool = False
    """Its message could not be sent, so nobody is waiting for the reviewer."""

    def is_answered_by(self, thread: Thread) -> bool:
        return thread.id == self.review_id and review_digest(thread.review) != self.review_digest


def review_digest(review: Review) -> str:
    """Digest a review's words and its rating. White space differs between exports."""
    return digest(repr((f"{review.text} {review.last_word}".split(), review.rating)))


def message_key(submission_id: str, review_id: str) -> str:
    """Return the key under which the request's message is kept among the reminders."""
    return digest(repr((submission_id, "revision", review_id)))[:20]


def task_of_reviewer(report: Report, review_id: str) -> PendingTask | None:
    """Return the task of writing a review as pending again, so that its writer can be reminded."""
    for task in report.workflow.tasks:
        if task.owes is Owed.REVIEW and task.review_id == review_id:
            return PendingTask(report.entry(), replace(task, due=None, excuse=None), None)
    return None


def load_requests(connection: Connection, venue: str) -> dict[str, list[RevisionRequest]]:
    """Return the venue's requests, by submission id and oldest first."""
    refusals = select(reminders.c.task_key, reminders.c.at).filter_by(venue=venue)
    refused = set(map(tuple, connection.execute(refusals.filter_by(delivery="refused"))))
    requests = defaultdict(list)
    query = select(revision_requests).filter_by(venue=venue).order_by(revision_requests.c.at)
    for row in connection.execute(query):
        was_refused = (message_key(row.submission_id, row.review_id), row.at) in refused
        requests[row.submission_id].append(from_row(RevisionRequest, row, was_refused=was_refused))
    return dict(requests)


def save_requests(connection: Connection, venue: str, requests: Iterable[RevisionRequest]) -> None:
    rows = (to_row(revision_requests, request, venue=venue) for request in requests)
    save_rows(connection, revision_requests, rows)


def close_requests(connection: Connection, venue: str, requests: Iterable[RevisionRequest]) -> None:
    for one in requests:
        key = {"submission_id": one.submission_id, "review_id": one.review_id, "reason": one.reason}
        connection.execute(delete(revision_requests).filter_by(venue=venue, **key))


def visible_requests(
    requests: Iterable[RevisionRequest], report: Report, chair_id: str, audience: Audience
) -> list[RevisionRequest]:
    """Return the requests that a chair may know of, given the report as that chair sees it.

    A request gives away that a fault was found, and the fault can rest on a submission or a note
    that is hidden from them.
    """
    reviews = {thread.id for thread in report.paper.threads}
    faults = {(id, flag.reason) for flag in report.flags for id in flag.review_ids}

    def is_visible(request: RevisionRequest) -> bool:
        if request.chair_id == chair_id or (request.review_id, request.reason) in faults:
            return True
        is_from_above = not Rights(audience=audience).can_view_note(request.audience)
        return not is_from_above and not request.mentions_others

    return [one for one in requests if one.review_id in reviews and is_visible(one)]


def with_revision_status(report: Report, requests: Sequence[RevisionRequest]) -> tuple[Flag, ...]:
    """Mark the flags that wait for a reviewer, and add one for reviews that have changed since."""
    sent, threads = [one for one in requests if not one.was_refused], report.paper.threads
    revised = [thread for thread in threads if any(one.is_answered_by(thread) for one in sent)]
    waiting = {(r.review_id, r.reason) for r in sent if not any(map(r.is_answered_by, revised))}
    flags = [
        replace(flag, status=FlagStatus.WAITING)
        if flag.review_ids and all((id, flag.reason) in waiting for id in flag.review_ids)
        else flag
        for flag in report.flags
    ]
    if revised and report.paper.is_active:
        text = f"{names(revised, report)} changed their review after a chair had asked for it."
        facts = [review_digest(thread.review) for thread in revised]
        flags.append(make_flag(Reason.REVISED, _WEIGHT_OF_A_REVISION, text, facts, revised))
    return weightiest_first(flags)
