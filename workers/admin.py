"""Reads the service's status and replaces a venue's signals, for the operator's commands."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from ..core.db import jobs
from ..core.db.accounts import load_roster
from ..core.db.database import Store
from ..core.db.venues import (
    count_records,
    count_submissions,
    load_in_batches,
    save_records,
    venue_names,
)
from ..core.records import Review
from ..plugin.importers.extra_tables import SignalTable, read_signals
from ..plugin.ingest.importing import describe_unfinished_import
from ..plugin.openreview.client import Pause, current_pauses, lockout_end
from ..plugin.openreview.names import CONNECTED
from ..plugin.openreview.poller import POSITION
from ..plugin.openreview.posting import POSTING, load_posted
from ..plugin.service.stored_reports import count_reports
from ..plugin.service.venue_state import FIT_INPUTS, UNREAD


def set_signals(store: Store, venue: str, path: Path) -> SignalTable:
    """Replace all the venue's signals by those in the file."""
    now, batches = datetime.now(UTC), load_in_batches(store, venue)
    papers = [paper.without_texts() for batch in batches for paper in batch.papers]
    homes = {thread.id: paper.id for paper in papers for thread in paper.threads}
    table = read_signals(path, homes, now)
    stored = {signal.id: signal for paper in papers for signal in paper.signals}
    given = {signal.id: signal for signal in table.signals}
    gone = [replace(stored[id], at=now, deleted=True) for id in stored.keys() - given.keys()]
    news = [one for id, one in given.items() if id not in stored or stored[id].value != one.value]
    with store.writing() as connection:
        save_records(connection, venue, [*gone, *news])
    return table


@dataclass(frozen=True, slots=True, kw_only=True)
class StatusCounts:
    submissions: int
    reviews: int
    pending: int
    """Jobs that are waiting or running."""
    reports: int
    set_aside: int


@dataclass(frozen=True, slots=True, kw_only=True)
class VenueStatus(StatusCounts):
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
class ServiceStatus(StatusCounts):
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
    problems = [problem for id in sorted(unread) for problem in unread[id].problems]
    if unfinished := describe_unfinished_import(connection, venue):
        problems.insert(0, unfinished)
    return VenueStatus(
        submissions=count_submissions(connection, venue),
        reviews=count_records(connection, Review, venue),
        pending=sum(row.pending for row in backlog),
        reports=count_reports(connection, venue),
        set_aside=sum(row.set_aside for row in backlog),
        pending_by_kind={row.kind.value: row.pending for row in backlog if row.pending},
        chairs=len(load_roster(connection, venue)),
        connected=CONNECTED.get(connection, venue) is not None,
        polled_at=position.polled_at if position else None,
        fitted_at=fit_inputs.at if fit_inputs else None,
        posting=POSTING.get(connection, venue) is not None,
        posted=len(load_posted(connection, venue)),
        failures=jobs.failures(connection, venue),
        problems=problems,
        unconfirmed=position.unconfirmed if position else (),
    )
