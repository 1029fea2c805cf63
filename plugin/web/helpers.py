"""What the forms about a submission share: whose it is, typed text, and text that wasn't saved."""

from flask import abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...core.db.venues import load_submissions
from ...core.records import Submission
from ..service.chair_view import ChairView
from ..service.teamwork_editing import LONGEST_TEXT, ChairInput
from .site_unsaved import unsaved_page


def requested_submission(connection: Connection, chair_view: ChairView) -> Submission:
    """One that this chair may not see is answered like one that doesn't exist."""
    id = request.args.get("id", "")
    found = (
        load_submissions(connection, chair_view.venue, [id]).get(id) if id.isprintable() else None
    )
    return found if found and chair_view.viewer.can_view_submission(found) else abort(404)


def typed_text() -> str:
    """Browsers count a line's end as one character, and send two."""
    return request.form.get("text", "").replace("\r\n", "\n").strip()


def too_long(submission: Submission) -> ResponseReturnValue | None:
    if (length := len(typed_text())) <= LONGEST_TEXT:
        return None
    message = f"It has {length:,} characters, and the most is {LONGEST_TEXT:,}. Shorten it."
    return unsaved_page(message, title=_title(submission)), 400


def came_second(
    submission: Submission, first: ChairInput, what: str, their_text: str
) -> ResponseReturnValue:
    """Shows both texts, with a form that saves over the one that came first."""
    message = (
        f"{first.by or 'Another chair'} changed {what} after you had opened the page. "
        "Saving now replaces theirs, so take over what should stay."
    )
    title = _title(submission)
    return unsaved_page(message, title=title, their_text=their_text, seen=first.version), 409


def _title(submission: Submission) -> str:
    return submission.title or f"Submission {submission.id}"
