"""Stores each venue's roster: its chairs, with their aliases, submissions and conflicts."""

from collections import defaultdict
from collections.abc import Collection
from itertools import groupby

from sqlalchemy import ColumnElement, Connection, delete, select

from ..permissions import Chair
from .rows import from_row, lock, save_rows, to_row
from .schema import chair_entries, chairs

_LISTS = ("aliases", "submissions", "conflicts", "area_chairs")

# In one statement, a chair can't be read from one roster and their conflicts from the next.
_CHAIRS_WITH_ENTRIES = (
    select(chairs, chair_entries.c.list, chair_entries.c.entry)
    .outerjoin(chair_entries)
    .order_by(chairs.c.venue, chairs.c.chair_id, chair_entries.c.position)
)


def load_roster(connection: Connection, venue: str) -> dict[str, Chair]:
    """Return the venue's chairs by their ids."""
    return {chair.id: chair for _, chair in _load(connection, chairs.c.venue == venue)}


def load_chair(connection: Connection, venue: str, chair_id: str) -> Chair | None:
    return venues_of(connection, chair_id).get(venue)


def venues_of(connection: Connection, chair_id: str) -> dict[str, Chair]:
    """Return the venues that have this chair, each with what its roster says of them."""
    return dict(_load(connection, chairs.c.chair_id == chair_id))


def save_roster(connection: Connection, venue: str, roster: Collection[Chair]) -> None:
    """Replace the venue's whole roster."""
    lock(connection, chairs, venue)
    connection.execute(delete(chairs).filter_by(venue=venue))
    rows = (to_row(chairs, chair, venue=venue, chair_id=chair.id) for chair in roster)
    save_rows(connection, chairs, rows)
    entries = (
        {"venue": venue, "chair_id": chair.id, "list": name, "position": position, "entry": entry}
        for chair in roster
        for name in _LISTS
        for position, entry in enumerate(getattr(chair, name))
    )
    save_rows(connection, chair_entries, entries)


def _load(connection: Connection, condition: ColumnElement[bool]) -> list[tuple[str, Chair]]:
    found = []
    rows = connection.execute(_CHAIRS_WITH_ENTRIES.where(condition))
    for (venue, _), own_rows in groupby(rows, lambda row: (row.venue, row.chair_id)):
        lists = defaultdict(list)
        for row in own_rows:
            if row.list:
                lists[row.list].append(row.entry)
        found.append((venue, from_row(Chair, row, **lists)))
    return found
