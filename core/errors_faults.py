"""Recognises a full disk, a locked file and a damaged one, however a library has wrapped them."""

import errno
import sqlite3
from collections.abc import Iterator
from enum import Enum


class StorageFault(Enum):
    FULL = "the disk is full, or can't be written to", "Free some space, and try again."
    LOCKED = "another process keeps it locked", "Let that finish or stop it, and try again."
    DAMAGED = "the file is damaged", "Restore it from a backup."

    def __init__(self, cause: str, cure: str) -> None:
        self.cause, self.cure = cause, cure


_OF_SYSTEM = dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), StorageFault.FULL)
_OF_SQLITE = {
    sqlite3.SQLITE_FULL: StorageFault.FULL,
    # This is what a full disk gives where SQLite grows one of its side files.
    sqlite3.SQLITE_IOERR: StorageFault.FULL,
    sqlite3.SQLITE_BUSY: StorageFault.LOCKED,
    sqlite3.SQLITE_CORRUPT: StorageFault.DAMAGED,
    sqlite3.SQLITE_NOTADB: StorageFault.DAMAGED,
}
_SQLITE_PRIMARY_CODE = 0xFF
_POSTGRESQL_DISK_FULL = "53100"


def fault_behind(error: BaseException) -> StorageFault | None:
    return next(filter(None, map(_fault_of, _causes(error))), None)


def note_place(error: BaseException, place: str) -> None:
    """A database's errors don't say which one it is, and `describe_fault` should."""
    error.add_note(place)


def describe_fault(error: BaseException) -> str | None:
    """One message for the chair, or None if the error is none of these faults."""
    for cause in _causes(error):
        if fault := _fault_of(cause):
            places = [*getattr(cause, "__notes__", ()), getattr(cause, "filename", None)]
            return f"{places[0] or 'Stopped'}: {fault.cause}. {fault.cure}"
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _fault_of(error: BaseException) -> StorageFault | None:
    if isinstance(error, OSError):
        return _OF_SYSTEM.get(error.errno or 0)
    if isinstance(error, sqlite3.Error):
        return _OF_SQLITE.get(getattr(error, "sqlite_errorcode", 0) & _SQLITE_PRIMARY_CODE)
    return StorageFault.FULL if getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL else None
