"""Starts and stops following a venue on OpenReview, and posting notes in its forums."""

from sqlalchemy import Connection

from ...core.db.jobs import JobKind, mark
from ...core.db.roster import load_roster
from ...core.db.venues import stored_submission_ids
from ..openreview.names import CONNECTED, VenueNames
from ..openreview.poller import POSITION
from ..openreview.posting import POSTING, Posting
from .committee import require_profile_ids


def connect(connection: Connection, names: VenueNames) -> None:
    """Start polling a stored venue on OpenReview. Connecting again starts another full sync."""
    require_profile_ids(load_roster(connection, names.id).values())
    CONNECTED.put(connection, names.id, names)
    POSITION.remove(connection, names.id)
    mark(connection, names.id, JobKind.POLL)


def disconnect(connection: Connection, venue: str) -> None:
    CONNECTED.remove(connection, venue)
    POSTING.remove(connection, venue)


def start_posting(connection: Connection, venue: str, posting: Posting | None = None) -> None:
    POSTING.put(connection, venue, posting or Posting())
    submissions = stored_submission_ids(connection, venue)
    mark(connection, venue, JobKind.POST, submissions, in_background=True)
