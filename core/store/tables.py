"""The store's tables. The venue is part of every key. Changing one needs a migration."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Index,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class Moment(TypeDecorator[datetime]):
    """An aware time. It is kept as UTC, since SQLite has no time zones."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()

venues = Table(
    "venues",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("facts", LargeBinary, nullable=False),
    Column("config", LargeBinary, nullable=False),
)

# Daily exports repeat most records, so a content is kept once and each version points at it.
contents = Table(
    "contents",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("record_id", Text, primary_key=True),
    Column("at", Moment, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("seen", Moment),
    Column("deleted", Boolean, nullable=False),
    Index("versions_by_submission", "venue", "submission_id"),
)

# A submission is due while `revision` is ahead of `reported_revision`. Counting, where a flag
# would be cleared, keeps a change that arrives while a worker is writing the report.
submissions = Table(
    "submissions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("reported_revision", BigInteger, nullable=False),
)

readings = Table(
    "readings",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
)
