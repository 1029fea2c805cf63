"""The service's stored reports, with a copy for each view in which chairs see a submission.

A report is only ever shown in the view that it was made for. Where there is no copy for a view,
the report is not ready.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection

from ...core.codec import encode
from ...core.db.key_value import DerivedTable
from ...core.records import Audience
from ...core.report import QueueEntry, Report

Value = TypeVar("Value")

ALL_CHAIRS = "all"
"""Stands for a chair's id in the view for forum notes, which several chairs read."""


class ReportView(NamedTuple):
    """The way in which some chairs see a submission."""

    audience: Audience
    """Decides which of the submission's notes the report is made from."""
    chair_id: str = ""
    """Set where the venue-wide figures must leave out this chair's conflicts."""

    @property
    def name(self) -> str:
        return f"{self.audience} {self.chair_id}".strip()


WHOLE = ReportView(Audience.PROGRAM_CHAIRS)
"""The view of a program chair without any conflict."""

REPORTS = DerivedTable("report", Report)
ENTRIES = DerivedTable("entry", QueueEntry)
"""These two hold the whole view."""
# Most views of a submission give the same report, which is stored once. By submission id, this
# maps the name of each view that is ready to the name under which its report is stored.
_COPIES = DerivedTable("report copies", dict[str, str])


class EncodedReports:
    """Reports that are ready to store. Encoding is slow, so it comes before the transaction."""

    def __init__(self, reports: Mapping[ReportView, Mapping[str, Report]], ids: Collection[str]):
        self._copies: dict[str, dict[str, str]] = {}
        self._payloads: dict[str, dict[str, tuple[bytes, bytes]]] = defaultdict(dict)
        for id in (id for id in ids if id in reports[WHOLE]):
            distinct, self._copies[id] = {WHOLE.name: reports[WHOLE][id]}, {}
            for view, own in reports.items():
                if report := own.get(id):
                    same = (name for name, other in distinct.items() if other == report)
                    self._copies[id][view.name] = name = next(same, view.name)
                    distinct[name] = report
            for name, report in distinct.items():
                self._payloads[name][id] = encode(report), encode(report.entry())

    def replace(self, connection: Connection, venue: str, ids: set[str]) -> set[str]:
        """Store these reports in place of the old ones, and return the ids that have any."""
        _remove(connection, venue, ids)
        for name, payloads in self._payloads.items():
            own = {id: pair for id, pair in payloads.items() if id in ids}
            _reports(name).put_encoded(connection, venue, {id: own[id][0] for id in own})
            _entries(name).put_encoded(connection, venue, {id: own[id][1] for id in own})
        made = ids & self._copies.keys()
        _COPIES.put_many(connection, venue, {id: self._copies[id] for id in made})
        return made


def forget_reports(connection: Connection, venue: str) -> None:
    """Delete all of a venue's reports, so that none is shown until workers have made it again."""
    _remove(connection, venue, REPORTS.keys(connection, venue))


def reports_for(
    connection: Connection, venue: str, views: Mapping[str, ReportView]
) -> dict[str, Report]:
    """Fetch each submission's report in the given view. Those that aren't ready are left out."""
    return _fetch(_reports, connection, venue, views, DerivedTable.some)


def cached_reports_for(
    connection: Connection, venue: str, views: Mapping[str, ReportView]
) -> dict[str, Report]:
    """Like `reports_for`, for the few reports that every page needs. They stay in memory."""
    return _fetch(_reports, connection, venue, views, DerivedTable.cached)


def entries_for(
    connection: Connection, venue: str, views: Mapping[str, ReportView]
) -> dict[str, QueueEntry]:
    """Like `reports_for`, for the rows of the queue."""
    return _fetch(_entries, connection, venue, views, DerivedTable.cached)


def _fetch(
    table_of: Callable[[str], DerivedTable[Value]],
    connection: Connection,
    venue: str,
    views: Mapping[str, ReportView],
    read: Callable[[DerivedTable[Value], Connection, str, set[str]], dict[str, Value]],
) -> dict[str, Value]:
    lesser = {id for id, view in views.items() if view != WHOLE}
    wanted = defaultdict(set, {WHOLE.name: views.keys() - lesser})
    for id, copies in _COPIES.cached(connection, venue, lesser).items():
        if name := copies.get(views[id].name):
            wanted[name].add(id)
    found: dict[str, Value] = {}
    for name, ids in wanted.items():
        found |= read(table_of(name), connection, venue, ids)
    return found


def _remove(connection: Connection, venue: str, ids: Collection[str]) -> None:
    copies = _COPIES.some(connection, venue, ids).values()
    for name in set(map(str, Audience)).union(*(own.values() for own in copies)):
        _reports(name).remove(connection, venue, ids)
        _entries(name).remove(connection, venue, ids)
    _COPIES.remove(connection, venue, ids)


@cache
def _reports(name: str) -> DerivedTable[Report]:
    return REPORTS if name == WHOLE.name else DerivedTable(f"report for {name}", Report)


@cache
def _entries(name: str) -> DerivedTable[QueueEntry]:
    return ENTRIES if name == WHOLE.name else DerivedTable(f"entry for {name}", QueueEntry)
