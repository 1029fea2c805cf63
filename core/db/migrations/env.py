"""Run by Alembic, inside the transaction that `Store` opens for it.

Never alter a table that others refer to with `batch_alter_table`. On SQLite that drops the table,
and the foreign keys then delete the rows that refer to it.
"""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
