"""The store's tables. The venue is part of every key. Changing one needs a migration."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class UtcDateTime(TypeDecorator[datetime]):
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
    Column("at", UtcDateTime, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("submission_id", Text, nullable=False),
    Column("seen", UtcDateTime),
    Column("deleted", Boolean, nullable=False),
    Index("versions_by_submission", "venue", "submission_id"),
)

predictions = Table(
    "readings",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
    # The day on which it was last used, to within a week, as `date.toordinal` counts days.
    Column("used", Integer, nullable=False),
)

# The audit's inverted index: hashes of sentences and rare terms, and who holds each.
audit_keys = Table(
    "audit_keys",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("submission_id", Text, primary_key=True),
    Index("audit_keys_by_submission", "venue", "submission_id"),
)

# Work that is still to do; `jobs.py` explains the life of a row.
jobs = Table(
    "jobs",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("in_background", Boolean, nullable=False),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    Column("leased_until", UtcDateTime),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Index("jobs_in_order", "kind", "in_background", "due_at"),
    Index("jobs_by_lease", "lease"),
)

timers = Table(
    "timers",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("next_at", UtcDateTime, nullable=False),
)

# Values that are only ever fetched by key, as JSON; see `key_value.py`.
key_values = Table(
    "shelves",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("shelf", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
    # That of the code which derived the value. It is empty for what a person or a source gave.
    Column("revision", Text),
)

# OpenReview's notes and edits, without names or confidential answers. An edit can be partial and
# arrive before what it changes, so records are derived from all the rows of a note together.
note_events = Table(
    "note_events",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("note_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("forum", Text),
    Column("number", BigInteger),
    Column("seen", UtcDateTime, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    Index("note_events_by_forum", "venue", "forum"),
)
