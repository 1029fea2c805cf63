"""What the service holds, and what it has still to do."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from ..core.db import jobs
from ..core.db.venues import count_records, count_submissions
from ..core.db.venues_venues import venue_names
from ..core.records import Review
from ..plugin.openreview.client_pacing import Pause, current_pauses, lockout_end
from ..plugin.openreview.names import CONNECTED
from ..plugin.openreview.poller import POSITION
from ..plugin.openreview.posting import POSTED, POSTING
from ..plugin.service.chair_view import ROSTER
from ..plugin.service.stored_reports import ENTRIES
from .jobs.venue_state import FIT_INPUTS
from .jobs.venue_state_unread import UNREAD


@dataclass(frozen=True, slots=True, kw_only=True)
class Counts:
    submissions: int
    reviews: int
    pending: int
    """Jobs that are waiting or running."""
    reports: int
    set_aside: int


@dataclass(frozen=True, slots=True, kw_only=True)
class VenueStatus(Counts):
    pending_by_kind: dict[str, int]
    chairs: int
    connected: bool
    polled_at: datetime | None
    fitted_at: datetime | None
    posting: bool
    posted: int
    failures: list[jobs.Failure]
    problems: list[str]
    """Notes that could not be read in full."""
    unconfirmed: tuple[str, ...] = ()
    """Submissions with authors or conflicts that are kept, but that OpenReview no longer shows."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ServiceStatus(Counts):
    """The counts are sums over the venues."""

    venues: dict[str, VenueStatus]
    locked_out_until: datetime | None = None
    pauses: tuple[Pause, ...] = ()
    """Rate limits hold for the installation's account, and so for all its venues."""


def read_status(connection: Connection, venue: str | None = None) -> ServiceStatus:
    names = [venue] if venue else venue_names(connection)
    venues = {name: _venue_status(connection, name) for name in names}
    return ServiceStatus(
        submissions=sum(one.submissions for one in venues.values()),
        reviews=sum(one.reviews for one in venues.values()),
        pending=sum(one.pending for one in venues.values()),
        reports=sum(one.reports for one in venues.values()),
        set_aside=sum(one.set_aside for one in venues.values()),
        venues=venues,
        locked_out_until=lockout_end(connection),
        pauses=tuple(current_pauses(connection)),
    )


def _venue_status(connection: Connection, venue: str) -> VenueStatus:
    # Read first, so that when nothing is pending the counts are those of the finished work.
    backlog = jobs.backlog(connection, venue)
    position, fit_inputs = POSITION.get(connection, venue), FIT_INPUTS.get(connection, venue)
    unread = UNREAD.all(connection, venue)
    return VenueStatus(
        submissions=count_submissions(connection, venue),
        reviews=count_records(connection, Review, venue),
        pending=sum(row.pending for row in backlog),
        reports=ENTRIES.count(connection, venue),
        set_aside=sum(row.set_aside for row in backlog),
        pending_by_kind={row.kind.value: row.pending for row in backlog if row.pending},
        chairs=ROSTER.count(connection, venue),
        connected=CONNECTED.get(connection, venue) is not None,
        polled_at=position.polled_at if position else None,
        fitted_at=fit_inputs.at if fit_inputs else None,
        posting=POSTING.get(connection, venue) is not None,
        posted=POSTED.count(connection, venue),
        failures=jobs.failures(connection, venue),
        problems=[problem for id in sorted(unread) for problem in unread[id].problems],
        unconfirmed=position.unconfirmed if position else (),
    )
