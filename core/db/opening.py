"""Opens an installation's lasting store, and makes sure that it goes with the secret key."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, inspect, text

from ..codec import decode
from ..errors import InputError
from ..settings import Settings
from ..temp_folders import remove_abandoned
from .database import Store
from .key_value import INSTALLATION, KeyValueTable


@dataclass(frozen=True, slots=True)
class _Fingerprint:
    value: str


_KEY = KeyValueTable("key_fingerprint", _Fingerprint)


@contextmanager
def open_store(settings: Settings) -> Iterator[Store]:
    """Open the store, and refuse it if it was written with another secret key.

    Under another key no pseudonym would match, and chairs would see their own submissions.
    """
    key = settings.key()
    # A service that was killed while it read an upload has left the files there.
    remove_abandoned(settings.home.expanduser())
    with Store(settings.store_url()) as store:
        with store.reading() as connection:
            is_new = _KEY.get(connection, INSTALLATION) is None
        # Another process may be first, so a new store's key is checked like any other.
        with store.writing() if is_new else store.reading() as connection:
            if is_new:
                _KEY.put_if_absent(connection, INSTALLATION, _fingerprint(key))
            check_key(connection, key)
        yield store


def check_key(connection: Connection, key: bytes) -> None:
    """Raise InputError if the store was written with another secret key."""
    if _stored_fingerprint(connection) not in (None, _fingerprint(key)):
        cure = "Set it to the content of secret.key in the home folder that first used the store."
        raise InputError("CHAIRSIDE_SECRET_KEY", "the store was written with another key", cure)


def _stored_fingerprint(connection: Connection) -> _Fingerprint | None:
    # A backup leaves a store in its format, and up to format 2 the table had another name.
    if not inspect(connection).has_table("shelves"):
        return _KEY.get(connection, INSTALLATION)
    payload = connection.scalar(text("SELECT payload FROM shelves WHERE shelf = 'key_fingerprint'"))
    return decode(_Fingerprint, payload) if payload else None


def _fingerprint(key: bytes) -> _Fingerprint:
    return _Fingerprint(hmac.digest(key, b"fingerprint", "sha256").hex())
