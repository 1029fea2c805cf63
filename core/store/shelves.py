"""Typed values that are only ever fetched by key: reports, rosters, cursors and the like."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import ColumnElement, Connection, delete, func, select

from ..codec import decode, encode
from .database import batches, reusable_upsert
from .tables import shelves

Value = TypeVar("Value")

INSTALLATION = ""
"""Stands for the venue where a value belongs to none."""

_PUT = reusable_upsert(
    shelves,
    lambda insert: insert.on_conflict_do_update(
        index_elements=list(shelves.primary_key), set_={"payload": insert.excluded.payload}
    ),
)


@dataclass(frozen=True)
class Shelf(Generic[Value]):
    """Holds values of one type for each venue. Leave the key out where a venue has just one."""

    name: str
    """Part of the stored format."""
    kind: type[Value]

    def get(self, connection: Connection, venue: str, key: str = "") -> Value | None:
        return self.some(connection, venue, [key]).get(key)

    def some(self, connection: Connection, venue: str, keys: Iterable[str]) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for batch in batches(list(keys)):
            found |= self._load(connection, self._of(venue) & shelves.c.key.in_(batch))
        return found

    def all(self, connection: Connection, venue: str) -> dict[str, Value]:
        return self._load(connection, self._of(venue))

    def by_venue(
        self, connection: Connection, venues: Iterable[str], key: str = ""
    ) -> dict[str, Value]:
        """The value under one key, for each of the venues that has one."""
        query = select(shelves.c.venue, shelves.c.payload).filter_by(shelf=self.name, key=key)
        rows = connection.execute(query.where(shelves.c.venue.in_(list(venues))))
        return {venue: decode(self.kind, payload) for venue, payload in sorted(rows)}

    def count(self, connection: Connection, venue: str) -> int:
        return connection.execute(select(func.count()).where(self._of(venue))).scalar_one()

    def put(self, connection: Connection, venue: str, value: Value, key: str = "") -> None:
        self.put_many(connection, venue, {key: value})

    def put_many(self, connection: Connection, venue: str, values: Mapping[str, Value]) -> None:
        self.put_encoded(connection, venue, {key: encode(value) for key, value in values.items()})

    def put_encoded(
        self, connection: Connection, venue: str, payloads: Mapping[str, bytes]
    ) -> None:
        """For large values, which are better encoded before the transaction begins."""
        common = {"venue": venue, "shelf": self.name}
        if rows := [common | {"key": key, "payload": payloads[key]} for key in sorted(payloads)]:
            connection.execute(_PUT(connection), rows)

    def remove(self, connection: Connection, venue: str, keys: Iterable[str] = ("",)) -> None:
        for batch in batches(sorted(keys)):
            connection.execute(delete(shelves).where(self._of(venue), shelves.c.key.in_(batch)))

    def replace_all(
        self, connection: Connection, venue: str, values: Mapping[str, Value]
    ) -> set[str]:
        """Returns the keys whose values were added, changed or removed."""
        old = self.all(connection, venue)
        changed = {key for key in old.keys() | values.keys() if old.get(key) != values.get(key)}
        self.remove(connection, venue, changed - values.keys())
        self.put_many(connection, venue, {key: values[key] for key in changed & values.keys()})
        return changed

    def _of(self, venue: str) -> ColumnElement[bool]:
        return (shelves.c.venue == venue) & (shelves.c.shelf == self.name)

    def _load(self, connection: Connection, condition: ColumnElement[bool]) -> dict[str, Value]:
        rows = connection.execute(select(shelves.c.key, shelves.c.payload).where(condition))
        return {key: decode(self.kind, payload) for key, payload in rows}
