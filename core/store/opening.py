"""Opens an installation's lasting store, and makes sure that it goes with the secret key."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..errors import InputError
from ..scratch import remove_abandoned
from ..settings import Settings
from .database import Store
from .shelves import INSTALLATION, Shelf


@dataclass(frozen=True, slots=True)
class _Fingerprint:
    value: str


_KEY = Shelf("key_fingerprint", _Fingerprint)


@contextmanager
def open_store(settings: Settings) -> Iterator[Store]:
    """Under another key no pseudonym would match, and chairs would see their own submissions."""
    ours = _Fingerprint(hmac.digest(settings.key(), b"fingerprint", "sha256").hex())
    # A service that was killed while it read an upload has left the files there.
    remove_abandoned(settings.home.expanduser())
    with Store(settings.store_url()) as store:
        with store.reading() as connection:
            stored = _KEY.get(connection, INSTALLATION)
        if stored is None:
            with store.writing() as connection:
                # Another process may have been first.
                if (stored := _KEY.get(connection, INSTALLATION)) is None:
                    _KEY.put(connection, INSTALLATION, stored := ours)
        if stored != ours:
            cure = (
                "Set it to the content of secret.key in the home folder that first used the store."
            )
            raise InputError("CHAIRSIDE_SECRET_KEY", "the store was written with another key", cure)
        yield store
