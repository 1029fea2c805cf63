"""The tables of what comes from a venue's platform or its exports."""

from sqlalchemy import BigInteger, Boolean, Column, Index, LargeBinary, Table, Text

from .base import UtcDateTime, metadata

# Each venue, with what its source says about it and the settings that its chairs gave.
venues = Table(
    "venues",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("facts", LargeBinary, nullable=False),
    Column("config", LargeBinary, nullable=False),
)

# The content of each record, as JSON. Daily exports repeat most records, so each is kept once.
contents = Table(
    "contents",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("payload", LargeBinary, nullable=False),
)

# Every version of each submission, review, reply and decision. It points at its content.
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

# The names and conflicts of each standing submission, kept in step with `versions`.
submissions = Table(
    "submissions",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("submission_id", Text, primary_key=True),
    # Its id, its number and its chairs' pseudonyms, with spaces between them.
    Column("names", Text, nullable=False),
    # Likewise, the pseudonyms of its authors and of those who have a conflict with it.
    Column("conflicts", Text, nullable=False),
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
