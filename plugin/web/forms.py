"""Reads the forms about one submission, and refuses them without losing what was typed."""

from flask import abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...core.db.venues import load_submissions
from ...core.records import Submission
from ..service.chair_view import ChairView
from ..service.notes_and_questions import LONGEST_TEXT, ChairInput
from .responses import unsaved_page

_LONGEST_NAME = 200


def requested_submission(connection: Connection, chair_view: ChairView) -> Submission:
    """Load the submission that `?id=` names. A hidden one gets a 404, like a missing one."""
    id = request.args.get("id", "")
    found = (
        load_submissions(connection, chair_view.venue, [id]).get(id) if id.isprintable() else None
    )
    return found if found and chair_view.viewer.can_view_submission(found) else abort(404)


def typed_text() -> str:
    """Return the field `text`, with line ends of one character, as browsers count them."""
    return request.form.get("text", "").replace("\r\n", "\n").strip()


def typed_name(if_empty: str) -> str:
    """Return the field `text` as the name of a person or a group, on one line."""
    name = " ".join(typed_text().replace("\0", "").split())
    if len(name) > _LONGEST_NAME:
        abort(400, f"A name may have {_LONGEST_NAME} characters. Shorten it.")
    return name or abort(400, if_empty)


def too_long(submission: Submission) -> ResponseReturnValue | None:
    """Return the refusal of a text that is too long, or None if it is not."""
    if (length := len(typed_text())) <= LONGEST_TEXT:
        return None
    message = f"It has {length:,} characters, and the most is {LONGEST_TEXT:,}. Shorten it."
    return unsaved_page(message, title=_title(submission)), 400


def came_second(
    submission: Submission, first: ChairInput, what: str, their_text: str
) -> ResponseReturnValue:
    """Show both texts, with a form that saves over the one that came first."""
    message = (
        f"{first.by or 'Another chair'} changed {what} after you had opened the page. "
        "Saving now replaces theirs, so take over what should stay."
    )
    title = _title(submission)
    return unsaved_page(message, title=title, their_text=their_text, seen=first.version), 409


def _title(submission: Submission) -> str:
    return submission.title or f"Submission {submission.id}"
