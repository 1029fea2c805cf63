"""The audit's index. Workers fill it when they renew the reports."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "audit_keys",
        Column("venue", Text, primary_key=True),
        Column("key", BigInteger, primary_key=True, autoincrement=False),
        Column("submission_id", Text, primary_key=True),
    )
    op.create_index("audit_keys_by_submission", "audit_keys", ["venue", "submission_id"])
