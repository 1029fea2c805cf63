"""Stores what a chair enters about a submission, so that no chair overwrites another unawares."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Generic, Self, TypeVar

from sqlalchemy import Connection, Table, select

from ...core.codec import digest, encode
from ...core.db.rows import from_row, lock, save_row
from ...core.permissions import Chair
from ...core.records import UNDATED
from .chair_view import ChairView

LONGEST_TEXT = 4_000
"""The most characters in a typed text. That many fit into one request, in any script."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChairInput:
    """Something that a chair entered. A subclass without arguments is the blank value."""

    by: str = ""
    at: datetime = UNDATED

    @property
    def version(self) -> str:
        """A digest of the content, which a form sends back to say what its chair had seen."""
        return digest(encode(replace(self, by="", at=UNDATED)))[:16]

    def signed(self, chair: Chair) -> Self:
        return replace(self, by=chair.display_name, at=datetime.now(UTC))


Value = TypeVar("Value", bound=ChairInput)


@dataclass(frozen=True)
class InputTable(Generic[Value]):
    """A table of one kind of input. Its key is a venue, a submission's `id` and any `more`."""

    table: Table
    kind: type[Value]

    def load(self, connection: Connection, chair_view: ChairView, id: str, **more: str) -> Value:
        """Return what was entered, or a blank value if nothing was."""
        query = select(self.table).filter_by(venue=chair_view.venue, submission_id=id, **more)
        row = connection.execute(query).first()
        return from_row(self.kind, row) if row else self.kind()

    def save(
        self,
        connection: Connection,
        chair_view: ChairView,
        id: str,
        value: Value,
        seen: str,
        **more: str,
    ) -> Value | None:
        """Save `value` over the version `seen`. If another has come since, return that instead."""
        lock(connection, self.table, chair_view.venue)
        stored = self.load(connection, chair_view, id, **more)
        if stored.version == value.version:
            return None
        if stored.version != seen:
            return stored
        key = {"venue": chair_view.venue, "submission_id": id, **more}
        save_row(connection, self.table, value.signed(chair_view.chair), **key)
        return None
