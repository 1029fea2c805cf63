"""What several views share: opening a chair's overview, and reading a submitted form."""

from datetime import UTC, datetime

from flask import abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from ...analytics.pages.progress import ProgressPages
from ...analytics.progress.overview import Overview
from ...core.db.venues import load_submissions, stored_config
from ...core.records import Submission
from ..service.chair_view import ChairView, venue_title
from ..service.teamwork import LONGEST_TEXT, ChairInput
from .site import page_context, progress_urls_for, unsaved_page, urls_for


def page_number() -> int:
    return request.args.get("page", 1, type=int)


def open_overview(connection: Connection, chair_view: ChairView) -> Overview:
    queue, awaited = chair_view.queue_and_awaited(connection)
    return Overview(queue, datetime.now(UTC), len(awaited))


def open_pages(
    connection: Connection, chair_view: ChairView, area_chair: str = ""
) -> ProgressPages:
    """With an area chair's pseudonym, the pages know only of that chair's submissions."""
    overview = open_overview(connection, chair_view)
    return ProgressPages(
        venue_title(connection, chair_view.venue),
        overview.of_area_chair(area_chair) if area_chair else overview,
        urls_for(chair_view, stored_config(connection, chair_view.venue)),
        progress_urls_for(chair_view, area_chair),
        chair_view.role_among(overview.ranked),
        {"live": True, **page_context()},
    )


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
