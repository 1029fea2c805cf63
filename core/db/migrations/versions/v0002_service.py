"""What the live service keeps: jobs, timers, shelves and OpenReview's events."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, DateTime, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "jobs",
        Column("venue", Text, primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("subject", Text, primary_key=True),
        Column("revision", BigInteger, nullable=False),
        Column("in_background", Boolean, nullable=False),
        Column("due_at", DateTime),
        Column("lease", Text),
        Column("leased_until", DateTime),
        Column("attempts", Integer, nullable=False),
        Column("error", Text),
    )
    op.create_index("jobs_in_order", "jobs", ["kind", "in_background", "due_at"])
    op.create_index("jobs_by_lease", "jobs", ["lease"])
    op.create_table(
        "timers",
        Column("venue", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("next_at", DateTime, nullable=False),
    )
    op.create_table(
        "shelves",
        Column("venue", Text, primary_key=True),
        Column("shelf", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("payload", LargeBinary, nullable=False),
    )
    op.create_table(
        "note_events",
        Column("venue", Text, primary_key=True),
        Column("note_id", Text, primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("forum", Text),
        Column("number", BigInteger),
        Column("seen", DateTime, nullable=False),
        Column("payload", LargeBinary, nullable=False),
    )
    op.create_index("note_events_by_forum", "note_events", ["venue", "forum"])
