"""Asking a reviewer to revise their review, and showing how reviews have changed."""

from datetime import UTC, datetime

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.pages.progress import (
    LONGEST_MESSAGE,
    LONGEST_SUBJECT,
    REVISION_REQUESTS,
    letter_for,
    merge_file,
    revision_wording,
    salutation,
)
from ...analytics.pages.review_text import edits_between
from ...analytics.pages.visit import Context
from ...core.permissions import Rights
from ...core.report import Reason, Report
from ...core.venue import Thread
from ..service import reminders
from ..service.chair_view import ChairView
from ..service.revisions import (
    RevisionRequest,
    close_requests,
    message_key,
    review_digest,
    save_requests,
    task_of_reviewer,
)
from ..service.stored_reports import whole_report
from .forms import seen_version, typed_wording
from .guards import requires_on_submission
from .installation import writing
from .pages import ServiceVisit, adds_to, open_visit
from .responses import attachment, see_other

routes = Blueprint("revisions", __name__, url_prefix="/venues/<slug>")

_FOUND_BY_COMPARING = (Reason.WRONG_PAPER, Reason.COPIED, Reason.CITATION_PRESSURE)
_NO_FAULT = "This review has no open fault any more. Go back and reload the page."
_CHANGED = "The review has changed since the page was loaded. Read it again before you ask."
_TOO_SOON = "This reviewer was asked for a revision in the last day, so nothing was sent."


@adds_to("submission")
def requests_and_edits(visit: ServiceVisit, context: Context) -> Context:
    connection, chair_view, report = visit.connection, visit.chair_view, context["report"]
    versions = chair_view.review_versions(connection, report)
    requests = chair_view.revision_requests(connection, report)
    threads = {thread.id: thread for thread in report.paper.threads}
    keys = {one.review_id: message_key(one.submission_id, one.review_id) for one in requests}
    latest = reminders.last_reminders(connection, visit.venue, keys.values())
    changes = {}
    for one in requests:
        if one.is_answered_by(thread := threads[one.review_id]):
            seen = [v for v in versions[thread.id] if review_digest(v) == one.review_digest]
            changes[thread.id] = edits_between([*seen[:1], thread.review])
    return {
        "edits": {id: edits_between(own) for id, own in versions.items()},
        "revision_requests": requests,
        "revision_messages": {id: latest.get(key) for id, key in keys.items()},
        "changes_since_request": changes,
        "review_digest": review_digest,
        "revisable_reasons": REVISION_REQUESTS,
    }


@routes.route("/revision", methods=["GET", "POST"])
@requires_on_submission(Rights.can_write_to_reviewers)
def ask_for_revision(chair_view: ChairView) -> ResponseReturnValue:
    """Preview a request, or send it as reminders are sent, or record one made in another way."""
    action = request.form.get("action", "preview")
    with open_visit(chair_view) as visit:
        report, thread, faults = _faulty_review(visit.connection, chair_view)
        is_connected = visit.is_connected
    task = task_of_reviewer(report, thread.id) or abort(404)
    wording = revision_wording(visit.venue_name, chair_view.chair.role, faults)
    if request.method == "POST":
        wording = typed_wording()
    refusal = wording.fault()
    if action != "preview" and seen_version() != review_digest(thread.review):
        refusal = _CHANGED
    if action in ("send", "record") and not refusal:
        now, sends = datetime.now(UTC), action == "send" and is_connected
        with writing() as connection:
            if sends and not reminders.queue(
                connection, chair_view, [task], wording, now, for_revision=True
            ):
                abort(409, _TOO_SOON)
            _record(connection, chair_view, report, thread, faults, now)
        if action == "send" and not sends:
            return attachment("revision.csv", merge_file(wording, [task]).encode())
        return see_other("submission", f"flag-{faults[0]}", id=report.paper.id)
    merged = wording.filled_in(salutation(task), [task])
    context = {
        "report": report,
        "thread": thread,
        "recipient": task.task.person,
        "seen": review_digest(thread.review),
        "wording": wording,
        "preview": letter_for(task, wording) if is_connected else merged,
        "refusal": refusal,
        "sends_itself": is_connected,
        "LONGEST_SUBJECT": LONGEST_SUBJECT,
        "LONGEST_MESSAGE": LONGEST_MESSAGE,
    }
    return visit.render("reports/revision_request.html", context), 400 if refusal else 200


@routes.post("/revision/close")
@requires_on_submission(Rights.can_write_to_reviewers)
def close_request(chair_view: ChairView) -> ResponseReturnValue:
    """Stop waiting for a reviewer, or accept their revision."""
    with writing() as connection:
        report, thread = _requested_review(connection, chair_view)
        if seen_version() != review_digest(thread.review):
            abort(409, "The review has changed since the page was loaded. Go back and reload it.")
        _close_requests(connection, chair_view, report, thread)
    return see_other("submission", "flags", id=report.paper.id)


def _requested_review(connection: Connection, chair_view: ChairView) -> tuple[Report, Thread]:
    report = chair_view.report(connection, request.args["id"]) or abort(404)
    threads = (one for one in report.paper.threads if one.id == request.args.get("review"))
    return report, next(threads, None) or abort(404)


def _faulty_review(
    connection: Connection, chair_view: ChairView
) -> tuple[Report, Thread, list[Reason]]:
    """Load the review that the address names, with the faults that its writer can be told of."""
    report, thread = _requested_review(connection, chair_view)
    handled = chair_view.handled(connection, report)
    flags = (flag for flag in report.flags if thread.id in flag.review_ids and flag not in handled)
    faults = [flag.reason for flag in flags if flag.reason in REVISION_REQUESTS]
    return report, thread, faults or abort(409, _NO_FAULT)


def _close_requests(
    connection: Connection, chair_view: ChairView, report: Report, thread: Thread
) -> None:
    requests = chair_view.revision_requests(connection, report)
    close_requests(connection, chair_view.venue, (r for r in requests if r.review_id == thread.id))


def _record(
    connection: Connection,
    chair_view: ChairView,
    report: Report,
    thread: Thread,
    faults: list[Reason],
    at: datetime,
) -> None:
    id, venue = thread.review.submission_id, chair_view.venue
    whole = whole_report(connection, venue, id)
    _close_requests(connection, chair_view, report, thread)
    requests = [
        RevisionRequest(
            submission_id=id,
            review_id=thread.id,
            reason=reason,
            review_digest=review_digest(thread.review),
            chair_id=chair_view.chair.id,
            audience=chair_view.audiences(connection, [id])[id],
            mentions_others=reason in _FOUND_BY_COMPARING and bool(whole and whole.mentions),
            by=chair_view.chair.display_name,
            at=at,
        )
        for reason in faults
    ]
    save_requests(connection, venue, requests)
