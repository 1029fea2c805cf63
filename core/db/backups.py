"""Backups: one file with a consistent copy of the store, its secret key and the settings file."""

import json
import os
import shutil
import sqlite3
import subprocess
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, column, inspect, select, table
from sqlalchemy.exc import DatabaseError

from ..errors import ChairsideError, InputError
from ..settings import KEY_FILE, SETTINGS_FILE, Settings
from ..temp_folders import scratch_folder
from .database import engine_for
from .opening import check_key
from .schema import contents, versions

# These names are part of a backup's format. A backup holds one of the two copies.
_SQLITE_COPY, _POSTGRESQL_COPY = "chairside.db", "postgresql.dump"
_OLDER_BACKUP = "Use an earlier backup."


def make_backup(settings: Settings, file: Path, *, with_settings: bool = True) -> None:
    """Write a backup that only its owner can read. The service may go on working meanwhile.

    The store is copied in the format that it has, so a backup can be made just before an upgrade.
    An earlier backup at `file` is replaced only once the new one is complete and checked.
    """
    if file.exists() and not _is_backup(file):
        raise InputError(file, "it exists, and is not a backup", "Choose another name.")
    with _database(settings.store_url()) as engine, _file_errors(file):
        if not _holds_a_store(engine):
            cure = "Check CHAIRSIDE_HOME and CHAIRSIDE_DATABASE_URL."
            raise InputError(_location(engine), "there is no store to back up", cure)
        with scratch_folder(file.parent) as folder:
            copy = _copy_store(engine, folder)
            with engine.begin() as connection:
                check_key(connection, settings.key())
            (draft := folder / "backup").touch(mode=0o600)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as pack:
                pack.write(copy, copy.name)
                pack.writestr(KEY_FILE, settings.key())
                if with_settings and settings.path(SETTINGS_FILE).exists():
                    pack.write(settings.path(SETTINGS_FILE), SETTINGS_FILE)
            _move_into_place(draft, file)


def restore_backup(settings: Settings, file: Path) -> list[str]:
    """Fill an installation that has no store from a backup. Return notices for the operator."""
    with _database(settings.store_url()) as engine, _file_errors(file):
        if _holds_a_store(engine):
            cure = "Restore into an empty home folder, or with PostgreSQL into an empty database."
            raise InputError(_location(engine), "there is a store already", cure)
        with scratch_folder(settings.path("")) as folder:
            copy = _unpack(file, folder)
            _check_usable(settings, engine, file, copy)
            notices = _restore_key(settings, folder / KEY_FILE)
            if engine.dialect.name == "sqlite":
                _restore_sqlite(copy, Path(str(engine.url.database)))
            else:
                options = ("--single-transaction", "--no-owner", "--no-privileges", str(copy))
                _run_postgresql_tool("pg_restore", engine.url, *options)
            return [*notices, *_restore_settings(settings, folder / SETTINGS_FILE)]


def find_damage(engine: Engine) -> str | None:
    """Read the whole store, and say what is wrong with it, if anything."""
    try:
        with engine.begin() as connection:
            return _damage(connection)
    except (DatabaseError, sqlite3.DatabaseError) as error:
        return str(getattr(error, "orig", error))


def _damage(connection: Connection) -> str | None:
    if connection.dialect.name == "sqlite":
        verdict: str = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
        if verdict != "ok":
            return verdict.splitlines()[-1]
    # The database checks its own structure, but not what the rows hold.
    needed = select(versions.c.venue, versions.c.digest)
    if connection.execute(needed.except_(select(contents.c.venue, contents.c.digest))).first():
        return "a record has lost its content"
    # A store that has not been upgraded yet has the last table in place of the one before it.
    for name in filter(inspect(connection).has_table, ("contents", "key_values", "shelves")):
        query = select(table(name, column("payload"))).execution_options(yield_per=500)
        with connection.scalars(query) as payloads:
            try:
                for payload in payloads:
                    json.loads(payload)
            except ValueError:
                return f"a row of the table {name} can't be read"
    return None


@contextmanager
def _database(url: str) -> Iterator[Engine]:
    engine = engine_for(url)
    try:
        yield engine
    except DatabaseError as error:
        cause = f"the store can't be read: {error.orig}"
        raise InputError(_location(engine), cause, "Run `chairside doctor`.") from error
    finally:
        engine.dispose()


@contextmanager
def _file_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = "Check the path, and that there is space for a second copy of the store."
        raise InputError(file, error.strerror or str(error), cure) from error


def _location(engine: Engine) -> str:
    return engine.url.render_as_string(hide_password=True)


def _holds_a_store(engine: Engine) -> bool:
    if engine.dialect.name != "sqlite":
        return bool(inspect(engine).get_table_names())
    # Connecting would create the file. A log that was left behind would corrupt a restored one.
    return any(Path(f"{engine.url.database}{suffix}").exists() for suffix in ("", "-wal"))


def _is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as pack:
            return KEY_FILE in pack.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _copy_store(engine: Engine, folder: Path) -> Path:
    """Copy the store as it was at one moment, and make sure that it is not damaged."""
    if engine.dialect.name == "sqlite":
        copy = folder / _SQLITE_COPY
        source = sqlite3.connect(str(engine.url.database), timeout=60)
        with closing(source), closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        with _database(f"sqlite:///{copy}") as copied:
            damage = find_damage(copied)
    else:
        copy = folder / _POSTGRESQL_COPY
        _run_postgresql_tool("pg_dump", engine.url, "--format=custom", f"--file={copy}")
        damage = find_damage(engine)
    if damage:
        cause = f"the store is damaged ({damage}), so no backup was made"
        raise InputError(_location(engine), cause, "Restore an earlier backup into an empty home.")
    return copy


def _run_postgresql_tool(name: str, url: URL, *options: str) -> None:
    # Other users can read a command's arguments, so the password goes through the environment.
    address = URL.create(
        "postgresql", url.username, None, url.host, url.port, url.database, url.query
    )
    command = [name, "--no-password", f"--dbname={address.render_as_string()}", *options]
    if shutil.which(name) is None:
        raise ChairsideError(
            f"{name} was not found. Install PostgreSQL's client programs, in the server's version "
            "or later (on Debian: apt install postgresql-client), and run this command again."
        )
    password = {"PGPASSWORD": url.password} if url.password else {}
    done = subprocess.run(command, env=os.environ | password, capture_output=True, text=True)
    if done.returncode:
        # Only the first line is shown, since later ones can quote a row.
        raise ChairsideError(f"{name} failed: {done.stderr.strip().partition(os.linesep)[0]}")


def _move_into_place(source: Path, target: Path) -> None:
    source.chmod(0o600)
    with source.open("rb") as written:
        os.fsync(written.fileno())
    shutil.move(source, target)


def _unpack(file: Path, folder: Path) -> Path:
    """Unpack a backup, which checks each part against its checksum. Return the store's copy."""
    parts = {_SQLITE_COPY, _POSTGRESQL_COPY, KEY_FILE, SETTINGS_FILE}
    try:
        with zipfile.ZipFile(file) as pack:
            names = set(pack.namelist())
            copies = names & {_SQLITE_COPY, _POSTGRESQL_COPY}
            if len(copies) != 1 or KEY_FILE not in names or not names <= parts:
                raise zipfile.BadZipFile
            pack.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        cause = "it is damaged, or was not made by `chairside backup`"
        raise InputError(file, cause, _OLDER_BACKUP) from error
    return folder / copies.pop()


def _check_usable(settings: Settings, engine: Engine, file: Path, copy: Path) -> None:
    """Raise InputError unless the backup is sound and this installation can use it."""
    if (copy.name == _SQLITE_COPY) != (engine.dialect.name == "sqlite"):
        kind, cure = "SQLite", "Unset CHAIRSIDE_DATABASE_URL."
        if copy.name == _POSTGRESQL_COPY:
            kind, cure = "PostgreSQL", "Set CHAIRSIDE_DATABASE_URL to an empty database."
        raise InputError(file, f"it holds a {kind} store", cure)
    if settings.secret_key and settings.key() != copy.with_name(KEY_FILE).read_bytes():
        cure = "Unset it. The backup brings its own key."
        raise InputError("CHAIRSIDE_SECRET_KEY", "the backup was made with another key", cure)
    if copy.name == _SQLITE_COPY:
        with _database(f"sqlite:///{copy}") as copied:
            if damage := find_damage(copied):
                raise InputError(file, f"the store in it is damaged ({damage})", _OLDER_BACKUP)


def _restore_sqlite(copy: Path, target: Path) -> None:
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _move_into_place(copy, target)


def _restore_key(settings: Settings, key: Path) -> list[str]:
    """Put the backup's key in place. A key that `report` has made is set aside, not lost."""
    target, notices = settings.path(KEY_FILE), []
    if target.exists() and target.read_bytes().strip() != key.read_bytes():
        aside = target.rename(target.with_name(f"{KEY_FILE}.replaced"))
        notices.append(f"The key that this home folder had is now in {aside}.")
    _move_into_place(key, target)
    return notices


def _restore_settings(settings: Settings, saved: Path) -> list[str]:
    """Put the settings file in place, unless it would replace one or point at another database."""
    if not saved.exists():
        return []
    target = settings.path(SETTINGS_FILE)
    if not target.exists() and b"database_url" not in saved.read_bytes().lower():
        _move_into_place(saved, target)
        return []
    _move_into_place(saved, aside := target.with_name(f"{SETTINGS_FILE}.restored"))
    return [f"The backup's settings are not in use. Copy what you need from {aside}."]
