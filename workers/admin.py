"""What a chair sets up for a venue. Each change marks the jobs that it makes necessary."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from ..core.db.database import Store
from ..core.db.jobs import JobKind, mark
from ..core.db.venues import load_submissions, save_records, stored_submission_ids
from ..core.db.venues_venues import load_setup, load_stored_venue, save_venue
from ..core.errors import ChairsideError
from ..core.permissions import Chair
from ..core.permissions_pseudonyms import Pseudonyms
from ..core.permissions_submission_names import meanings_of, names_of
from ..core.records import Submission
from ..core.settings import load_settings
from ..plugin.importers.extras_signals import SignalTable, read_signals
from ..plugin.openreview.client import Client
from ..plugin.openreview.names import CONNECTED, VenueNames
from ..plugin.openreview.poller import POSITION
from ..plugin.openreview.posting import POSTING, Posting
from ..plugin.service.chair_view import ROSTER
from ..plugin.service.roster import read_roster
from .jobs.venue_state import misses_a_conflict
from .jobs.venue_state_staffing import RosterChairs


def read_live_names(client: Client, venue: str) -> VenueNames:
    if (names := client.read_names(venue)) is None:
        cure = "Use `chairside pull`, and then `chairside report` or `chairside import`."
        raise ChairsideError(
            f"{venue} is on OpenReview's API v1, which has no feed of edits. {cure}"
        )
    return names


def connect(connection: Connection, names: VenueNames) -> None:
    """Connecting again starts another full sync."""
    _require_profile_ids(ROSTER.all(connection, names.id).values())
    save_venue(connection, names.id)
    CONNECTED.put(connection, names.id, names)
    POSITION.remove(connection, names.id)
    mark(connection, names.id, JobKind.POLL)


def disconnect(connection: Connection, venue: str) -> None:
    CONNECTED.remove(connection, venue)
    POSTING.remove(connection, venue)


def connected_names(connection: Connection, venue: str) -> VenueNames:
    if (names := CONNECTED.get(connection, venue)) is None:
        raise ChairsideError(f"{venue} is not connected. Run `chairside venue connect` first.")
    return names


def set_roster(connection: Connection, venue: str, chairs: Sequence[Chair]) -> list[str]:
    """Returns the submissions that the roster names and the venue doesn't have, or not yet."""
    load_setup(connection, venue)
    submissions = load_submissions(connection, venue)
    # Only OpenReview's submissions have an address, whether they were pushed, polled or imported.
    if CONNECTED.get(connection, venue) or any(one.url for one in submissions.values()):
        _require_profile_ids(chairs)
    _renew_staffed(connection, venue, chairs, submissions.values())
    ROSTER.replace_all(connection, venue, {chair.id: chair for chair in chairs})
    if misses_a_conflict(connection, venue, Pseudonyms(load_settings().key())):
        mark(connection, venue, JobKind.FIT)
    if POSTING.get(connection, venue):
        mark(connection, venue, JobKind.POST, submissions)
    known = _names(submissions.values())
    entries = {entry for chair in chairs for entry in (*chair.submissions, *chair.conflicts)}
    return sorted(entry for entry in entries if known.isdisjoint(meanings_of(entry)))


def _renew_staffed(
    connection: Connection, venue: str, chairs: Sequence[Chair], submissions: Iterable[Submission]
) -> None:
    """Reports name their area chairs, so those to which the new roster gives others are due."""
    pseudonyms = Pseudonyms(load_settings().key())
    old = RosterChairs(ROSTER.all(connection, venue).values(), pseudonyms)
    new = RosterChairs(chairs, pseudonyms)
    changed = [one.id for one in submissions if old.staffed(one) != new.staffed(one)]
    mark(connection, venue, JobKind.REPORT, changed, in_background=True)


def read_new_roster(connection: Connection, venue: str, path: Path) -> list[Chair]:
    """The file's chairs, checked against the venue's submissions and its present roster."""
    known = _names(load_submissions(connection, venue).values())
    return read_roster(path, known, ROSTER.all(connection, venue))


def _names(submissions: Iterable[Submission]) -> set[str]:
    return {name for submission in submissions for name in names_of(submission)}


def set_signals(store: Store, venue: str, path: Path) -> SignalTable:
    """The file's signals replace all that the venue had."""
    with store.reading() as connection:
        now, papers = datetime.now(UTC), load_stored_venue(connection, venue).papers
    homes = {thread.id: paper.id for paper in papers for thread in paper.threads}
    table = read_signals(path, homes, now)
    stored = {signal.id: signal for paper in papers for signal in paper.signals}
    given = {signal.id: signal for signal in table.signals}
    gone = [replace(stored[id], at=now, deleted=True) for id in stored.keys() - given.keys()]
    news = [one for id, one in given.items() if id not in stored or stored[id].value != one.value]
    with store.writing() as connection:
        save_records(connection, venue, [*gone, *news])
    return table


def start_posting(connection: Connection, venue: str, posting: Posting | None = None) -> None:
    POSTING.put(connection, venue, posting or Posting())
    submissions = stored_submission_ids(connection, venue)
    mark(connection, venue, JobKind.POST, submissions, in_background=True)


def _require_profile_ids(chairs: Iterable[Chair]) -> None:
    if missing := sorted(chair.email for chair in chairs if chair.profile_id is None):
        raise ChairsideError(
            f"The roster gives no OpenReview profile id for {', '.join(missing[:5])}, who could "
            "therefore see their own submissions. Add it in the column `aliases`."
        )
