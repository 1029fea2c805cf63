"""Opens the store on SQLite or PostgreSQL, and brings its format up to date."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import cache, partial
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar, cast

from pydantic_core import to_json
from sqlalchemy import (
    Connection,
    Engine,
    Executable,
    Table,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from ..errors import InputError, fault_behind, note_place
from .migrations.upgrading import NewerFormatError, bring_up_to_date, is_up_to_date
from .schema import metadata

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

_log = logging.getLogger(__name__)

_SECONDS_TO_WAIT_FOR_WRITER = 60
_SECONDS_TO_WAIT_SILENTLY = 1
_SECONDS_BETWEEN_TRIES = 0.001
_MIGRATION_LOCK = 0x43485253
# Both databases cap the number of values in one statement.
_BATCH_SIZE = 500

Item = TypeVar("Item")
Upsert: TypeAlias = "postgresql.Insert | sqlite.Insert"


class Store:
    """The database, with the transactions that this package's functions take as `connection`."""

    def __init__(self, url: str) -> None:
        self.engine = engine_for(url)
        self._writer = self.engine.execution_options(writing=True)
        where = self.engine.url.render_as_string(hide_password=True)
        event.listen(
            self.engine, "handle_error", lambda failed: note_place(failed.original_exception, where)
        )
        try:
            self._migrate()
        except NewerFormatError as error:
            self.close()
            cause = "this store was written by a newer Chairside"
            raise InputError(where, cause, "Upgrade Chairside to open it.") from error
        except (DatabaseError, sqlite3.DatabaseError) as error:
            self.close()
            cause = f"the store can't be opened: {getattr(error, 'orig', error)}"
            cure = "Check CHAIRSIDE_HOME and CHAIRSIDE_DATABASE_URL."
            if fault := fault_behind(error):
                cause, cure = f"the store can't be opened: {fault.cause}", fault.cure
            raise InputError(where, cause, cure) from error

    def reading(self) -> AbstractContextManager[Connection]:
        return self.engine.begin()

    def writing(self) -> AbstractContextManager[Connection]:
        """Begin a transaction that may write. Keep it short, since SQLite has one writer."""
        return self._writer.begin()

    def compact(self) -> None:
        """Wipe deleted rows from the database's files. Others have to wait until it is done."""
        if self.engine.dialect.name == "sqlite":
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("VACUUM")
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            with self.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as session:
                session.exec_driver_sql(f"VACUUM FULL {', '.join(metadata.tables)}")

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _migrate(self) -> None:
        # Looking first spares a command that only reads from waiting for the write lock.
        with self.reading() as connection:
            if is_up_to_date(connection):
                return
        with self.writing() as connection:
            if connection.dialect.name == "postgresql":
                # Processes that start together would all try to create the tables.
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            bring_up_to_date(connection)


def upsert(connection: Connection, table: Table) -> Upsert:
    """Return an INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return _insert(connection.dialect.name, table)


def reusable_upsert(
    table: Table, complete: Callable[[Upsert], Executable]
) -> Callable[[Connection], Executable]:
    """Build an upsert once for each database, where building takes longer than running it."""
    built = cache(lambda dialect: complete(_insert(dialect, table)))
    return lambda connection: built(connection.dialect.name)


def _insert(dialect: str, table: Table) -> Upsert:
    if dialect == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql  # It takes a tenth of a second to load.

    return postgresql.insert(table)


def batches(items: Sequence[Item], size: int = _BATCH_SIZE) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def engine_for(address: str) -> Engine:
    """Return an engine for the database as it is, without bringing its format up to date."""
    cure = "Use sqlite:///PATH or postgresql://USER@HOST/NAME."
    try:
        url = make_url(address)
    except (ArgumentError, ValueError) as error:
        raise InputError("CHAIRSIDE_DATABASE_URL", "not a database URL", cure) from error
    # `hide_parameters` keeps review text out of error messages, and so out of logs.
    common = {"hide_parameters": True, "json_serializer": lambda value: to_json(value).decode()}
    if url.get_backend_name() in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, pool_pre_ping=True, **common)
    if url.get_backend_name() != "sqlite":
        raise InputError("CHAIRSIDE_DATABASE_URL", "neither SQLite nor PostgreSQL", cure)
    options = {"timeout": _SECONDS_TO_WAIT_FOR_WRITER, "isolation_level": None}
    engine = create_engine(url, connect_args=options, **common)
    event.listen(engine, "connect", partial(_prepare_sqlite, str(url.database)))
    event.listen(engine, "begin", partial(_begin_sqlite, str(url.database)))
    return engine


def _prepare_sqlite(file: str, connection: sqlite3.Connection, _record: object) -> None:
    # Changing the journal mode ignores the busy timeout, so a race on a new file needs retries.
    _run_when_free(connection, "PRAGMA journal_mode = WAL", file)
    connection.execute("PRAGMA foreign_keys = ON")
    # Confidential text that is deleted must not linger in the file's free pages.
    connection.execute("PRAGMA secure_delete = ON")


def _begin_sqlite(file: str, connection: Connection) -> None:
    raw = cast(sqlite3.Connection, connection.connection.driver_connection)
    if not connection.get_execution_options().get("writing"):
        raw.execute("BEGIN")
        return
    # A transaction that reads and then writes fails at once if another wrote in between.
    # Taking the lock up front makes it wait instead.
    _run_when_free(raw, "BEGIN IMMEDIATE", file)


def _run_when_free(connection: sqlite3.Connection, statement: str, file: str) -> None:
    """Run a statement as soon as the database is free.

    SQLite's own waiting backs off to a tenth of a second, and so misses a busy writer's gaps.
    """
    start, is_announced = time.monotonic(), False
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                waited = time.monotonic() - start
                if not is_busy or waited > _SECONDS_TO_WAIT_FOR_WRITER:
                    note_place(error, file)
                    raise OperationalError(statement, None, error) from error
                if waited > _SECONDS_TO_WAIT_SILENTLY and not is_announced:
                    message = "%s is locked by another process. Waiting for up to %s seconds."
                    _log.warning(message, file, _SECONDS_TO_WAIT_FOR_WRITER)
                    is_announced = True
                time.sleep(_SECONDS_BETWEEN_TRIES)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {1000 * _SECONDS_TO_WAIT_FOR_WRITER}")
