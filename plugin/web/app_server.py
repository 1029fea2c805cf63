"""Serves the application with Waitress."""

import gc
import logging
import signal
import socket
import sys

import structlog
import waitress

from ...core.db.key_value import INSTALLATION
from ...core.settings import Settings
from ..broker import Waker
from ..ingest.configuring_upgrading import open_upgraded_store
from ..service.urls import SERVED, ServedUrl
from .app import create_app
from .listening import address_of
from .receivers import MEGABYTE

_THREADS = 16
_CONNECTIONS = 500
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

log = structlog.get_logger(__name__)


def run_web(settings: Settings, listener: socket.socket) -> None:
    """Returns after SIGTERM, once the requests in hand are answered."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # Waitress warns whenever a request waits for a thread, which is normal in a burst.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with open_upgraded_store(settings) as store:
        with store.writing() as connection:
            SERVED.put(connection, INSTALLATION, ServedUrl(address_of(listener, settings)))
        app = create_app(settings, store, Waker(settings))
        tune_garbage_collector()
        log.info("listening", port=listener.getsockname()[1])
        waitress.serve(
            app,
            sockets=[listener],
            threads=_THREADS,
            connection_limit=_CONNECTIONS,
            max_request_body_size=int(
                max(settings.max_upload_mb, settings.max_event_mb) * MEGABYTE
            ),
            asyncore_use_poll=True,
            ident="chairside",
        )


def tune_garbage_collector() -> None:
    """The code, and a large venue's entries, live long. Walking them often would stall requests."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
