"""Reads and writes the rows of a table as dataclasses whose fields are named like its columns."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, Executable, Row, Table, func, select

from .database import Upsert, reusable_upsert

Value = TypeVar("Value")

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def from_row(kind: type[Value], row: Row[Any], **more: object) -> Value:
    """Build a dataclass from a row and further fields. Columns that it lacks are ignored."""
    value: Value = _adapter(kind).validate_python(row._asdict() | more)
    return value


def to_row(table: Table, value: object, **given: object) -> dict[str, object]:
    """Return a row with the given columns, and the value's attributes for all the others."""
    return given | {name: getattr(value, name) for name in table.c.keys() - given.keys()}


def save_row(connection: Connection, table: Table, value: object, **given: object) -> None:
    """Save the row that `to_row` makes of the value."""
    save_rows(connection, table, [to_row(table, value, **given)])


def save_rows(connection: Connection, table: Table, rows: Iterable[Mapping[str, object]]) -> None:
    """Insert the rows, each in place of any that has its primary key."""
    if rows := list(rows):
        connection.execute(_replacing_insert(table)(connection), rows)


@cache
def _replacing_insert(table: Table) -> Callable[[Connection], Executable]:
    def complete(insert: Upsert) -> Executable:
        if changes := {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}:
            return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
        return insert.on_conflict_do_nothing()

    return reusable_upsert(table, complete)


def lock(connection: Connection, table: Table, scope: str) -> None:
    """Make others who lock this table and scope, such as a venue, wait for this transaction.

    Unlike FOR UPDATE, it also covers rows that don't exist yet. SQLite needs no such lock, since
    it has one writer at a time.
    """
    if connection.dialect.name == "postgresql":
        key = func.hashtext(table.name), func.hashtext(scope)
        connection.execute(select(func.pg_advisory_xact_lock(*key)))
