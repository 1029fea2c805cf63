"""Reads the texts and files that forms send, and refuses them without losing what was typed."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import abort, make_response, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection
from werkzeug.datastructures import FileStorage
from werkzeug.utils import secure_filename

from ...analytics.pages.progress import ReminderWording
from ...core.db.venues import load_submissions
from ...core.errors import ChairsideError
from ...core.records import Submission
from ...core.temp_folders import scratch_folder
from ..service.chair_input import LONGEST_TEXT, ChairInput
from ..service.chair_view import ChairView
from .installation import installation
from .responses import unsaved_page

_LONGEST_NAME = 200


def requested_submission(connection: Connection, chair_view: ChairView) -> Submission:
    """Load the submission that `?id=` names. A hidden one gets a 404, like a missing one."""
    id = request.args.get("id", "")
    found = (
        load_submissions(connection, chair_view.venue, [id]).get(id) if id.isprintable() else None
    )
    return found if found and chair_view.viewer.can_view_submission(found) else abort(404)


def typed_text(submission: Submission) -> str:
    """Return the field `text` of a form about this submission, or refuse it if it is too long."""
    text = multiline_field("text").strip()
    if len(text) > LONGEST_TEXT:
        message = f"It has {len(text):,} characters, and the most is {LONGEST_TEXT:,}. Shorten it."
        abort(make_response(unsaved_page(message, title=_title(submission)), 400))
    return text


def typed_wording() -> ReminderWording:
    return ReminderWording(request.form.get("subject", ""), multiline_field("message"))


def multiline_field(name: str) -> str:
    """Return a field with line ends of one character, as browsers count them."""
    return request.form.get(name, "").replace("\r\n", "\n")


def seen_version() -> str:
    """Return the version of what the chair had on their screen when they sent the form."""
    return request.form.get("seen", "")


def typed_name(if_empty: str) -> str:
    """Return the field `text` as the name of a person or a group, on one line."""
    name = " ".join(multiline_field("text").replace("\0", "").split())
    if len(name) > _LONGEST_NAME:
        abort(400, f"A name may have {_LONGEST_NAME} characters. Shorten it.")
    return name or abort(400, if_empty)


def refuse_outdated(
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


@contextmanager
def upload_folder() -> Iterator[Path]:
    """Make a temporary folder for uploaded files, and keep its path out of error messages."""
    with scratch_folder(installation().settings.path("")) as folder:
        try:
            yield folder
        except ChairsideError as error:
            raise ChairsideError(without_folders(error, folder)) from error


def save_file(file: FileStorage, folder: Path) -> Path:
    """Save an uploaded file under its own name, which tells a snapshot from an export."""
    name = secure_filename(file.filename or "")[-100:] or "upload"
    path = Path(tempfile.mkdtemp(dir=folder), name)
    file.save(path)
    return path


def without_folders(message: object, folder: Path) -> str:
    """Shorten the paths of the files in `folder` to their names."""
    return re.sub(rf"{re.escape(str(folder))}/(?:tmp\w+/)?", "", str(message))
