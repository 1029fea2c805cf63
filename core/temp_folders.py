"""Temporary folders for confidential text, which the next run removes if this one is killed."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".unfinished-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Make an empty, temporary folder in `parent`, which only its owner may enter."""
    remove_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(8)}"
    # The lock comes first, so that nobody ever finds the folder without it.
    with _owning(folder):
        folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned(parent: Path) -> None:
    """Delete the folders of runs that were killed. Their locks are free, unlike a live run's."""
    for folder in parent.glob(f"{_PREFIX}*/"):
        # A lock that is held raises an OSError, as does one that belongs to another user.
        with suppress(OSError), _owning(folder):
            pass


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Take the folder's lock, and on leaving remove both."""
    lock = folder.with_name(f"{folder.name}.lock")
    # An upload's folder is made by one thread of the web process, and removed by another.
    held = FileLock(lock, blocking=False, thread_local=False)
    held.acquire()
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        held.release()
        with suppress(OSError):
            lock.unlink()
