"""Venues, versioned records and cached readings."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, LargeBinary, Text

revision = "0001"
down_revision = None


def _keys(*names: str) -> list[Column[str]]:
    return [Column(name, Text, primary_key=True) for name in names]


def upgrade() -> None:
    op.create_table(
        "venues",
        *_keys("venue"),
        Column("facts", LargeBinary, nullable=False),
        Column("config", LargeBinary, nullable=False),
    )
    op.create_table(
        "contents", *_keys("venue", "digest"), Column("payload", LargeBinary, nullable=False)
    )
    op.create_table(
        "versions",
        *_keys("venue", "kind", "record_id"),
        Column("at", DateTime, primary_key=True),
        *_keys("digest"),
        Column("submission_id", Text, nullable=False),
        Column("seen", DateTime),
        Column("deleted", Boolean, nullable=False),
    )
    op.create_index("versions_by_submission", "versions", ["venue", "submission_id"])
    op.create_table(
        "readings",
        *_keys("venue", "model", "digest"),
        Column("payload", LargeBinary, nullable=False),
    )
