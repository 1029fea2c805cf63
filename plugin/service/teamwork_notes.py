"""Private notes on a submission.

There is one for each audience, so that a program chair can write down what the platform hides from
area chairs. Nobody learns of a note that is not for them.
"""

from dataclasses import dataclass

from sqlalchemy import Connection

from ...core.db.key_value import KeyValueTable
from ...core.records import Audience, Submission
from .chair_view import ChairView
from .teamwork_editing import ChairInput, put_unless_changed


@dataclass(frozen=True, slots=True, kw_only=True)
class PrivateNote(ChairInput):
    text: str = ""


NOTES = KeyValueTable("private_note", PrivateNote)


def audiences_of(chair_view: ChairView, submission: Submission) -> list[Audience]:
    """Those whose note this chair may read and write, narrowest first."""
    return list(filter(chair_view.viewer.rights_on(submission).can_view_note, Audience))


def notes_on(
    connection: Connection, chair_view: ChairView, submission: Submission
) -> dict[Audience, PrivateNote]:
    keys = {
        audience: _key(submission, audience) for audience in audiences_of(chair_view, submission)
    }
    stored = NOTES.some(connection, chair_view.venue, keys.values())
    return {audience: stored.get(key, PrivateNote()) for audience, key in keys.items()}


def save_note(
    connection: Connection,
    chair_view: ChairView,
    submission: Submission,
    audience: Audience,
    text: str,
    seen: str,
) -> PrivateNote | None:
    """Returns another chair's note if that came first, and then saves nothing."""
    note = PrivateNote(text=text).signed(chair_view.chair)
    return put_unless_changed(
        NOTES, connection, chair_view.venue, _key(submission, audience), note, seen
    )


def _key(submission: Submission, audience: Audience) -> str:
    return f"{audience} {submission.id}"
