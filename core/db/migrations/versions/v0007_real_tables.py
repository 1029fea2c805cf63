"""Hides what unknown readers could see, and gives what chairs entered tables of its own."""

from alembic import op

# Alembic loads this file by its path, so a relative import would fail.
from chairside.core.db.migrations.v0007 import hiding, moving, tables

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    connection = op.get_bind()
    hiding.hide_from_unknown_readers(connection)
    tables.create_tables(connection)
    moving.move_into_tables(connection)
    # Workers make the reports again, in their new tables.
    op.execute(
        "DELETE FROM shelves WHERE shelf IN ('report', 'entry', 'report copies') "
        "OR shelf LIKE 'report for %' OR shelf LIKE 'entry for %'"
    )
    op.drop_table("audit_keys")
    op.rename_table("readings", "predictions")
    op.rename_table("shelves", "key_values")
    op.alter_column("key_values", "shelf", new_column_name="name")
