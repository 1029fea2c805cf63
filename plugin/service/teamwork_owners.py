"""Which chair has taken charge of a submission. Being its owner gives no access to it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from ...core.db.key_value import KeyValueTable
from ...core.db.venues import load_submissions
from ...core.records import Submission
from .chair_view import ChairView
from .teamwork_editing import ChairInput, put_unless_changed


@dataclass(frozen=True, slots=True, kw_only=True)
class Owner(ChairInput):
    chair_id: str = ""
    """It counts only while that chair is on the submission's team."""


OWNERS = KeyValueTable("owner", Owner)
"""By submission id."""


def owner_of(connection: Connection, chair_view: ChairView, submission: Submission) -> Owner:
    return OWNERS.get(connection, chair_view.venue, submission.id) or Owner()


def set_owner(
    connection: Connection, chair_view: ChairView, submission: Submission, chair_id: str, seen: str
) -> Owner | None:
    """Returns another chair's choice if that came first, and then saves nothing."""
    owner = Owner(chair_id=chair_id).signed(chair_view.chair)
    return put_unless_changed(OWNERS, connection, chair_view.venue, submission.id, owner, seen)


def owned_by(connection: Connection, chair_view: ChairView) -> list[Submission]:
    own_id, owners = chair_view.chair.id, OWNERS.all(connection, chair_view.venue)
    ids = [id for id, owner in owners.items() if owner.chair_id == own_id]
    owned = load_submissions(connection, chair_view.venue, ids).values()
    visible = filter(chair_view.viewer.can_view_submission, owned)
    return sorted(visible, key=lambda submission: (submission.number or 0, submission.id))
