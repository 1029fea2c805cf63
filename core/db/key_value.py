"""Stores the machine's own state that is only fetched whole, such as a poll's position or the fit.

What people enter belongs in a table of its own in `schema/`.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Connection, delete, func, select

from ..codec import code_revision, decode, encode
from .database import batches, upsert
from .rows import save_rows
from .schema import key_values

Value = TypeVar("Value")

INSTALLATION = ""
"""Stands for the venue where a value belongs to none."""


@dataclass(frozen=True)
class KeyValueTable(Generic[Value]):
    """Holds values of one type for each venue. Leave the key out where a venue has just one."""

    name: str
    """Part of the stored format."""
    kind: type[Value]

    def get(self, connection: Connection, venue: str, key: str = "") -> Value | None:
        return self.some(connection, venue, [key]).get(key)

    def some(self, connection: Connection, venue: str, keys: Iterable[str]) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for batch in batches(list(keys)):
            found |= self._load(connection, self._of(venue) & key_values.c.key.in_(batch))
        return found

    def all(self, connection: Connection, venue: str) -> dict[str, Value]:
        return self._load(connection, self._of(venue))

    def by_venue(
        self, connection: Connection, venues: Iterable[str], key: str = ""
    ) -> dict[str, Value]:
        """Return the value under one key, for each of the venues that has one."""
        query = select(key_values.c.venue, key_values.c.payload).filter_by(name=self.name, key=key)
        rows = connection.execute(query.where(key_values.c.venue.in_(list(venues))))
        return self._decoded(sorted(rows))

    def count(self, connection: Connection, venue: str) -> int:
        return connection.execute(select(func.count()).where(self._of(venue))).scalar_one()

    def put_if_absent(self, connection: Connection, venue: str, value: Value) -> None:
        row = {"venue": venue, "name": self.name, "key": "", "payload": encode(value)}
        connection.execute(upsert(connection, key_values).on_conflict_do_nothing(), row)

    def put(self, connection: Connection, venue: str, value: Value, key: str = "") -> None:
        self.put_many(connection, venue, {key: value})

    def put_many(self, connection: Connection, venue: str, values: Mapping[str, Value]) -> None:
        common = {"venue": venue, "name": self.name, "revision": self._revision()}
        rows = (common | {"key": key, "payload": encode(values[key])} for key in sorted(values))
        save_rows(connection, key_values, rows)

    def remove(self, connection: Connection, venue: str, keys: Iterable[str] = ("",)) -> None:
        for batch in batches(sorted(keys)):
            connection.execute(
                delete(key_values).where(self._of(venue), key_values.c.key.in_(batch))
            )

    def replace_all(
        self, connection: Connection, venue: str, values: Mapping[str, Value]
    ) -> set[str]:
        """Replace the venue's values, and return the keys that were added, changed or removed."""
        old = self.all(connection, venue)
        changed = {key for key in old.keys() | values.keys() if old.get(key) != values.get(key)}
        self.remove(connection, venue, changed - values.keys())
        self.put_many(connection, venue, {key: values[key] for key in changed & values.keys()})
        return changed

    def _of(self, venue: str) -> ColumnElement[bool]:
        return (key_values.c.venue == venue) & (key_values.c.name == self.name)

    def _load(self, connection: Connection, condition: ColumnElement[bool]) -> dict[str, Value]:
        rows = connection.execute(select(key_values.c.key, key_values.c.payload).where(condition))
        return self._decoded(rows)

    def _decoded(self, rows: Iterable[Sequence[Any]]) -> dict[str, Value]:
        return {key: decode(self.kind, payload) for key, payload in rows}

    def _revision(self) -> str | None:
        return None


class DerivedTable(KeyValueTable[Value]):
    """Holds values that workers can make again, each with the revision of the code that made it.

    After an upgrade a value is still handed out if it decodes, and counts as absent if not.
    """

    def keys(self, connection: Connection, venue: str) -> set[str]:
        """Return the keys that have a value, whether or not it decodes."""
        return set(connection.scalars(select(key_values.c.key).where(self._of(venue))))

    def is_current(self, connection: Connection, venue: str, key: str = "") -> bool:
        query = select(key_values.c.revision).where(self._of(venue), key_values.c.key == key)
        return bool(connection.scalar(query) == code_revision())

    def _decoded(self, rows: Iterable[Sequence[Any]]) -> dict[str, Value]:
        values = {}
        for key, payload in rows:
            with suppress(ValidationError):
                values[key] = decode(self.kind, payload)
        return values

    def _revision(self) -> str:
        return code_revision()


def has_outdated_values(connection: Connection, venue: str) -> bool:
    """Tell whether any of the venue's derived values was made by other code than this."""
    query = (
        select(key_values.c.key)
        .filter_by(venue=venue)
        .where(key_values.c.revision != code_revision())
    )
    return connection.execute(query.limit(1)).first() is not None


def forget_derived(connection: Connection, venue: str, keep: Iterable[str] = ()) -> None:
    """Delete the venue's derived values, except those on the tables named in `keep`."""
    derived = delete(key_values).filter_by(venue=venue).where(key_values.c.revision.is_not(None))
    connection.execute(derived.where(key_values.c.name.not_in(list(keep))))
