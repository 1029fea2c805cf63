"""Gives routes the parts of the running installation, such as its settings and its store."""

from collections.abc import Callable
from dataclasses import dataclass

from flask import current_app

from ...core.db.database import Store
from ...core.db.jobs import JobKind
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
