"""Which chair has taken charge of a submission. Being its owner gives no access to it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from ....core.records import Submission
from ....core.store.records import load_submissions
from ....core.store.shelves import Shelf
from ..desk import Desk
from ..editing import Entered, put_unless_changed


@dataclass(frozen=True, slots=True, kw_only=True)
class Owner(Entered):
    chair_id: str = ""
    """It counts only while that chair is on the submission's team."""


OWNERS = Shelf("owner", Owner)
"""By submission id."""


def owner_of(connection: Connection, desk: Desk, submission: Submission) -> Owner:
    return OWNERS.get(connection, desk.venue, submission.id) or Owner()


def set_owner(
    connection: Connection, desk: Desk, submission: Submission, chair_id: str, seen: str
) -> Owner | None:
    """Returns another chair's choice if that came first, and then saves nothing."""
    owner = Owner(chair_id=chair_id).signed(desk.chair)
    return put_unless_changed(OWNERS, connection, desk.venue, submission.id, owner, seen)


def owned_by(connection: Connection, desk: Desk) -> list[Submission]:
    own_id, owners = desk.chair.id, OWNERS.all(connection, desk.venue)
    ids = [id for id, owner in owners.items() if owner.chair_id == own_id]
    owned = load_submissions(connection, desk.venue, ids).values()
    visible = filter(desk.viewer.can_view_submission, owned)
    return sorted(visible, key=lambda submission: (submission.number or 0, submission.id))
