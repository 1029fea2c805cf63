"""Things that may happen only so often, however many processes try."""

from collections.abc import Iterable
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, or_, select

from .database import upsert
from .schema import timers


def take_turn(connection: Connection, venue: str, name: str, next_at: datetime) -> bool:
    """True for just one caller once the timer has run out, or if it was never set."""
    insert = upsert(connection, timers).values(venue=venue, name=name, next_at=next_at)
    statement = insert.on_conflict_do_update(
        index_elements=list(timers.primary_key),
        set_={"next_at": next_at},
        where=timers.c.next_at <= datetime.now(UTC),
    )
    return connection.execute(statement.returning(timers.c.name)).first() is not None


def clear_timer(connection: Connection, venue: str, name: str) -> None:
    connection.execute(delete(timers).filter_by(venue=venue, name=name))


def next_turn(connection: Connection, venue: str, name: str) -> datetime | None:
    query = select(timers.c.next_at).filter_by(venue=venue, name=name)
    next_at: datetime | None = connection.scalar(query)
    return next_at


def forget_run_out(connection: Connection, prefixes: Iterable[str]) -> None:
    """For timers that only bar a repeat. One that has run out is as good as one never set."""
    is_such = or_(*(timers.c.name.startswith(prefix) for prefix in prefixes))
    connection.execute(delete(timers).where(is_such, timers.c.next_at <= datetime.now(UTC)))
