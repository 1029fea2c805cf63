"""Brings a store's tables up to date. Alembic is slow to load, so only an older store needs it."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from ..schema import metadata

_FOLDER = Path(__file__).parent
# A migration's file is named after its revision, as in "v0001_records.py".
_LATEST = max(path.name[1:5] for path in _FOLDER.glob("versions/v*.py"))
_FORMAT = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


class NewerFormatError(Exception):
    """The store was written by a later release, whose migrations are unknown here."""


def is_up_to_date(connection: Connection) -> bool:
    has_format = inspect(connection).has_table(_FORMAT.name)
    return has_format and connection.scalars(select(_FORMAT)).all() == [_LATEST]


def bring_up_to_date(connection: Connection) -> None:
    """Create the tables in an empty database, or migrate those of an older store."""
    if not inspect(connection).get_table_names():
        metadata.create_all(connection, checkfirst=False)
        _FORMAT.create(connection)
        connection.execute(insert(_FORMAT).values(version_num=_LATEST))
    elif not is_up_to_date(connection):
        run_migrations(connection)


def run_migrations(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise NewerFormatError from error
