"""What chairs type or choose, kept so that two who edit at once don't overwrite each other."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self, TypeVar

from sqlalchemy import Connection

from ...core.codec import digest, encode
from ...core.db.key_value import KeyValueTable
from ...core.permissions import Chair
from ...core.records import UNDATED

LONGEST_TEXT = 4_000
"""In characters. Whatever their script, so many fit into one request."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairInput:
    """With no arguments, a subclass gives the state in which nothing has been entered."""

    by: str = ""
    at: datetime = UNDATED

    @property
    def version(self) -> str:
        """A form carries this back, to tell what its chair had in front of them."""
        return digest(encode(replace(self, by="", at=UNDATED)))[:16]

    def signed(self, chair: Chair) -> Self:
        return replace(self, by=name_of(chair), at=datetime.now(UTC))


Value = TypeVar("Value", bound=ChairInput)


def put_unless_changed(
    table: KeyValueTable[Value],
    connection: Connection,
    venue: str,
    key: str,
    value: Value,
    seen: str,
) -> Value | None:
    """Stores `value` over the version `seen`. If another has come since, returns that instead."""
    stored = table.lock(connection, venue, [key], table.kind())[key]
    if stored.version == value.version:
        return None
    if stored.version != seen:
        return stored
    table.put(connection, venue, value, key)
    return None


def name_of(chair: Chair) -> str:
    return chair.name or chair.email
