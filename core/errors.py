"""Errors that a chair can act on, and messages for a full disk or a locked or damaged file."""

import errno
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from os import PathLike


class ChairsideError(Exception):
    """A fault outside the program. The command line prints it and exits with 2."""


class InputError(ChairsideError):
    """Bad input. The message names the file, the place in it, the cause and the cure."""

    def __init__(self, source: str | PathLike[str], cause: str, cure: str, place: str = "") -> None:
        super().__init__(source, cause, cure, place)
        self.source, self.cause, self.cure, self.place = str(source), cause, cure, place

    def __str__(self) -> str:
        where = f"{self.source}, {self.place}" if self.place else self.source
        return f"{where}: {self.cause.rstrip('.')}. {self.cure}"


class OutageError(ChairsideError):
    """An outside system is away or busy, and has refused nothing for good."""


class TryLaterError(ChairsideError):
    """An outside system asks for patience. This is no failure: the work is put off."""

    def __init__(self, message: str, until: datetime) -> None:
        super().__init__(message)
        self.until = until


class LockoutError(TryLaterError):
    """An outside system refuses requests for now, which an operator should hear of."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One item that could not be read whole. It is reported and counted, and the run goes on."""

    source: str
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.source}, {self.place}: {self.cause}"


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
    """Find the storage fault, if any, that caused this error."""
    return next(filter(None, map(_fault_of, _causes(error))), None)


def note_place(error: BaseException, place: str) -> None:
    """Record which database an error came from, so that `describe_fault` can name it."""
    error.add_note(place)


def describe_fault(error: BaseException) -> str | None:
    """Explain a full disk or a locked or damaged file. Return None for any other error."""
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
