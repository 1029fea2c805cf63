"""The column types and the building blocks that all tables share."""

from datetime import UTC, datetime

from sqlalchemy import (
    Column,
    DateTime,
    Dialect,
    Enum,
    ForeignKey,
    ForeignKeyConstraint,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.schema import SchemaItem


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time. It is kept as UTC, since SQLite has no time zones."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class TypedText(TypeDecorator[str]):
    """Text that a person gave. PostgreSQL can't store the character NUL, so that is dropped."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "")


metadata = MetaData()


def venue_table(name: str, *parts: SchemaItem) -> Table:
    """Define a table whose rows belong to a venue, and are deleted with it."""
    owner = ForeignKey("venues.venue", ondelete="CASCADE")
    return Table(name, metadata, Column("venue", Text, owner, primary_key=True), *parts)


def part_of(table: str, column: str) -> ForeignKeyConstraint:
    """Tie each row to a row of another table, with which it is deleted."""
    targets = [f"{table}.venue", f"{table}.{column}"]
    return ForeignKeyConstraint(["venue", column], targets, ondelete="CASCADE")


def one_of(name: str, *values: str) -> Enum:
    """Define a type of text that the database holds to these values."""
    return Enum(*values, name=name, native_enum=False, create_constraint=True, length=32)


def by_and_at() -> tuple[Column[str], Column[datetime]]:
    """Return the columns for the name of the chair who entered something, and the time."""
    return Column("by", TypedText, nullable=False), Column("at", UtcDateTime, nullable=False)


AUDIENCE = one_of("audience", "program_chairs", "senior_area_chairs", "area_chairs")
