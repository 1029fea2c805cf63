"""Connects a venue to OpenReview or disconnects it, and turns on the notes in its forums."""

from sqlalchemy import Connection

from ...core.db.accounts import load_roster
from ...core.db.database import Store
from ...core.db.jobs import JobKind, mark
from ...core.db.venues import stored_submission_ids
from ...core.errors import ChairsideError
from ...core.records import Audience
from ..openreview.client import Client
from ..openreview.names import CONNECTED, VenueNames
from ..openreview.poller import POSITION
from ..openreview.posting import POSTING, Posting, create_report_invitation
from .committee import require_profile_ids


def read_live_names(client: Client, venue: str) -> VenueNames:
    """Fetch the names of the venue's groups and invitations, or refuse a venue on API v1."""
    if (names := client.read_names(venue)) is None:
        cure = "Use `chairside pull`, and then `chairside report` or `chairside import`."
        raise ChairsideError(
            f"{venue} is on OpenReview's API v1, which has no feed of edits. {cure}"
        )
    return names


def connected_names(connection: Connection, venue: str) -> VenueNames:
    if (names := CONNECTED.get(connection, venue)) is None:
        raise ChairsideError(f"{venue} is not connected. Run `chairside venue connect` first.")
    return names


def connect(connection: Connection, names: VenueNames) -> None:
    """Start polling a stored venue on OpenReview. Connecting again starts another full sync."""
    require_profile_ids(load_roster(connection, names.id).values())
    CONNECTED.put(connection, names.id, names)
    POSITION.remove(connection, names.id)
    mark(connection, names.id, JobKind.POLL)


def disconnect(connection: Connection, venue: str) -> None:
    CONNECTED.remove(connection, venue)
    POSTING.remove(connection, venue)


def turn_on_posting(client: Client, store: Store, names: VenueNames, audience: Audience) -> None:
    """Create the notes' invitation on OpenReview for these readers, and start posting."""
    create_report_invitation(client, names, audience)
    posting = Posting(audience, has_summary=True, has_private_edits=True)
    with store.writing() as connection:
        start_posting(connection, names.id, posting)


def start_posting(connection: Connection, venue: str, posting: Posting | None = None) -> None:
    POSTING.put(connection, venue, posting or Posting())
    submissions = stored_submission_ids(connection, venue)
    mark(connection, venue, JobKind.POST, submissions, in_background=True)
