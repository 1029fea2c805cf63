"""Gives routes the parts of the running installation, such as its settings and its store."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from flask import current_app
from sqlalchemy import Connection

from ...core.db.database import Store
from ...core.db.jobs import JobKind, due_kinds
from ...core.identifiers import Pseudonyms
from ...core.settings import Settings
from ..ingest.uploads import Uploads
from ..openreview.event_log import Inbox
from ..service.urls import ServiceUrls
from ..webhooks import Verifier


@dataclass(frozen=True, slots=True, kw_only=True)
class Installation:
    settings: Settings
    store: Store
    wake: Callable[[JobKind], None]
    """Tells the workers that a job of this kind is due."""
    pseudonyms: Pseudonyms
    addresses: ServiceUrls
    verifier: Verifier
    inbox: Inbox
    uploads: Uploads


def installation() -> Installation:
    current: Installation = current_app.extensions["chairside"]
    return current


def reading() -> AbstractContextManager[Connection]:
    return installation().store.reading()


@contextmanager
def writing() -> Iterator[Connection]:
    """Begin a transaction that may write, and afterwards wake the workers for what is due."""
    with installation().store.writing() as connection:
        yield connection
    with reading() as connection:
        for kind in due_kinds(connection):
            installation().wake(kind)
