"""When each cached reading was last used. Those from before count as used today."""

from datetime import UTC, datetime

from alembic import op
from sqlalchemy import Column, Integer

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    today = str(datetime.now(UTC).toordinal())
    op.add_column("readings", Column("used", Integer, nullable=False, server_default=today))
