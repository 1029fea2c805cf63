"""Private notes on a submission.

There is one for each audience, so that a program chair can write down what the platform hides from
area chairs. Nobody learns of a note that is not for them.
"""

from dataclasses import dataclass

from sqlalchemy import Connection

from ....core.records import Audience, Submission
from ....core.store.shelves import Shelf
from ..desk import Desk
from ..editing import Entered, put_unless_changed


@dataclass(frozen=True, slots=True, kw_only=True)
class Note(Entered):
    text: str = ""


NOTES = Shelf("private_note", Note)


def audiences_of(desk: Desk, submission: Submission) -> list[Audience]:
    """Those whose note this chair may read and write, narrowest first."""
    return list(filter(desk.viewer.rights_on(submission).can_view_note, Audience))


def notes_on(connection: Connection, desk: Desk, submission: Submission) -> dict[Audience, Note]:
    keys = {audience: _key(submission, audience) for audience in audiences_of(desk, submission)}
    stored = NOTES.some(connection, desk.venue, keys.values())
    return {audience: stored.get(key, Note()) for audience, key in keys.items()}


def save_note(
    connection: Connection,
    desk: Desk,
    submission: Submission,
    audience: Audience,
    text: str,
    seen: str,
) -> Note | None:
    """Returns another chair's note if that came first, and then saves nothing."""
    note = Note(text=text).signed(desk.chair)
    return put_unless_changed(NOTES, connection, desk.venue, _key(submission, audience), note, seen)


def _key(submission: Submission, audience: Audience) -> str:
    return f"{audience} {submission.id}"
