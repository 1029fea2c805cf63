"""The service's reports. Where the platform hides a note from some chairs, they get their own."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from sqlalchemy import Connection

from ...core.codec import encode
from ...core.records import Audience
from ...core.reports import QueueEntry, Report
from ...core.store.shelves import DerivedShelf

Value = TypeVar("Value")

REPORTS = DerivedShelf("report", Report)
ENTRIES = DerivedShelf("entry", QueueEntry)
"""Both are made from all notes, as program chairs see them."""

_LESSER = (Audience.SENIOR_AREA_CHAIRS, Audience.AREA_CHAIRS)
_REPORTS_FOR = {Audience.PROGRAM_CHAIRS: REPORTS} | {
    audience: DerivedShelf(f"report for {audience}", Report) for audience in _LESSER
}
_ENTRIES_FOR = {Audience.PROGRAM_CHAIRS: ENTRIES} | {
    audience: DerivedShelf(f"entry for {audience}", QueueEntry) for audience in _LESSER
}


class EncodedReports:
    """Encoding is slow, so it is done before the transaction begins."""

    def __init__(self, reports: Mapping[Audience, Mapping[str, Report]], ids: Collection[str]):
        self._payloads = {
            audience: {id: (encode(own[id]), encode(own[id].entry())) for id in ids if id in own}
            for audience, own in reports.items()
        }

    def replace(self, connection: Connection, venue: str, ids: set[str]) -> set[str]:
        """Removes the reports of `ids`, stores the new ones, and returns the ids that have any."""
        for audience in Audience:
            own = {id: pair for id, pair in self._payloads.get(audience, {}).items() if id in ids}
            reports, entries = _REPORTS_FOR[audience], _ENTRIES_FOR[audience]
            reports.remove(connection, venue, ids - own.keys())
            entries.remove(connection, venue, ids - own.keys())
            reports.put_encoded(connection, venue, {id: report for id, (report, _) in own.items()})
            entries.put_encoded(connection, venue, {id: entry for id, (_, entry) in own.items()})
        return ids & self._payloads[Audience.PROGRAM_CHAIRS].keys()


def reports_for(
    connection: Connection, venue: str, audiences: Mapping[str, Audience]
) -> dict[str, Report]:
    """`audiences` says, for each submission wanted, as whom it is read."""
    return _fetch(_REPORTS_FOR, connection, venue, audiences, DerivedShelf.some)


def recalled_reports_for(
    connection: Connection, venue: str, audiences: Mapping[str, Audience]
) -> dict[str, Report]:
    """For the few that every page needs. They stay in memory."""
    return _fetch(_REPORTS_FOR, connection, venue, audiences, DerivedShelf.recalled)


def entries_for(
    connection: Connection, venue: str, audiences: Mapping[str, Audience]
) -> dict[str, QueueEntry]:
    return _fetch(_ENTRIES_FOR, connection, venue, audiences, DerivedShelf.recalled)


def _fetch(
    shelves: Mapping[Audience, DerivedShelf[Value]],
    connection: Connection,
    venue: str,
    audiences: Mapping[str, Audience],
    read: Callable[[DerivedShelf[Value], Connection, str, set[str]], dict[str, Value]],
) -> dict[str, Value]:
    found: dict[str, Value] = {}
    whole = set(audiences)
    for audience in _LESSER:
        if wanted := {id for id, own in audiences.items() if own is audience}:
            # One that no longer decodes still shows that the whole report is not for this audience.
            restricted = wanted & shelves[audience].keys(connection, venue)
            found |= read(shelves[audience], connection, venue, restricted)
            whole -= restricted
    return found | read(shelves[Audience.PROGRAM_CHAIRS], connection, venue, whole)
