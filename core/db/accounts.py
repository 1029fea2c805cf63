"""Stores who may sign in: each venue's roster, the owners, sign-in links and ended sessions.

An owner may add venues, but sees none without a role in it.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from itertools import groupby

from sqlalchemy import ColumnElement, Connection, delete, func, select

from ..permissions import Chair, ChairRole
from .database import upsert
from .rows import from_row, lock, save_row, save_rows, to_row
from .schema import (
    chair_entries,
    chairs,
    ended_sessions,
    installation_owners,
    sign_in_requests,
    used_links,
    venues,
)

_BETWEEN_CLICKS = timedelta(minutes=1)


def request_link(connection: Connection, chair_id: str, most: int, within: timedelta) -> bool:
    """Count a request for a link. Return False if there have been `most` within that time."""
    lock(connection, sign_in_requests, chair_id)
    now, requests = datetime.now(UTC), sign_in_requests.c
    recent = select(func.count()).where(requests.chair_id == chair_id, requests.expires > now)
    if connection.execute(recent).scalar_one() >= most:
        return False
    save_rows(connection, sign_in_requests, [{"chair_id": chair_id, "expires": now + within}])
    return True


def use_link(connection: Connection, session_id: str, expires: datetime, browser: str) -> bool:
    """Use up a sign-in link. Return False if it has been used before.

    A double click posts the form twice, and the browser may drop the first answer with its
    cookie. So for a moment the browser that used a link may do so again, for the same session.
    """
    now = datetime.now(UTC)
    row = {"session_id": session_id, "browser": browser, "at": now, "expires": expires}
    connection.execute(upsert(connection, used_links).on_conflict_do_nothing(), row)
    first = connection.execute(select(used_links).filter_by(session_id=session_id)).one()
    is_same_click = first.browser == browser and now - first.at < _BETWEEN_CLICKS
    return is_same_click and not has_ended(connection, session_id)


def record_end(connection: Connection, session_id: str, expires: datetime) -> None:
    """Remember that a session has ended, until no copy of its cookie can be valid."""
    save_rows(connection, ended_sessions, [{"session_id": session_id, "expires": expires}])


def has_ended(connection: Connection, session_id: str) -> bool:
    query = select(ended_sessions).filter_by(session_id=session_id)
    return connection.execute(query).first() is not None


def forget_expired(connection: Connection) -> None:
    for table in (sign_in_requests, used_links, ended_sessions):
        connection.execute(delete(table).where(table.c.expires <= datetime.now(UTC)))


def load_owner(connection: Connection, chair_id: str) -> Chair | None:
    """Return the owner as the program chair that they become in a venue that they add."""
    row = connection.execute(select(installation_owners).filter_by(chair_id=chair_id)).first()
    return from_row(Chair, row, role=ChairRole.PROGRAM_CHAIR) if row else None


def save_owner(connection: Connection, owner: Chair) -> None:
    save_row(connection, installation_owners, owner, chair_id=owner.id)


def remove_owner(connection: Connection, chair_id: str) -> None:
    connection.execute(delete(installation_owners).filter_by(chair_id=chair_id))


def is_unclaimed(connection: Connection) -> bool:
    """Tell whether there is no owner and no venue. Other claims wait for this transaction."""
    lock(connection, installation_owners, "")
    tables = (installation_owners, venues)
    return not any(connection.execute(select(table).limit(1)).first() for table in tables)


def owner_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(installation_owners.c.chair_id)))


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
