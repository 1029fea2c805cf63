"""Puts the Flask application together, and serves it with Waitress."""

import gc
import logging
import signal
import socket
import sys
import time
from collections.abc import Callable

import structlog
import waitress
from flask import Flask, Response, g, jsonify, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException, InternalServerError, ServiceUnavailable

from ...analytics.pages.templating import ASSETS
from ...core.db.database import Store
from ...core.db.jobs import JobKind
from ...core.db.key_value import INSTALLATION
from ...core.errors import fault_behind
from ...core.identifiers import Pseudonyms
from ...core.settings import Settings
from ..broker import Waker
from ..ingest.upgrade import open_upgraded_store
from ..ingest.uploads import Uploads
from ..openreview.event_log import Inbox
from ..service.urls import SERVED, ServedUrl, ServiceUrls, address_of
from ..webhooks import Verifier
from . import (
    accounts,
    analysis,
    cases,
    committee,
    digests,
    downloads,
    meta_review_drafts,
    notes_and_questions,
    phrases,
    receivers,
    reminders,
    reports,
    revisions,
    uploads,
    venue_settings,
    worksheet,
)
from .guards import allow_files, refuse_undeclared
from .installation import Installation
from .pages import register_pages
from .receivers import MEGABYTE
from .responses import ASSETS_PATH, has_typed_text, message_page, unsaved_page
from .sessions import IDLE_LIFE

log = structlog.get_logger(__name__)

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; "
    "img-src 'self' data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_EXPLANATIONS = {
    404: "There is no such page, or it is not yours to see.",
    413: "That is more than this service takes at once. Zip the files, or send fewer.",
    500: "Something went wrong. The service's log has the details.",
}
_LARGEST_FORM = 64 * 1024


def create_app(settings: Settings, store: Store, wake: Callable[[JobKind], None]) -> Flask:
    app = Flask(__name__, static_folder=ASSETS, static_url_path=ASSETS_PATH)
    app.config.update(
        SECRET_KEY=settings.key(),
        SESSION_COOKIE_NAME="chairside",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.public_url.startswith("https:"),
        PERMANENT_SESSION_LIFETIME=IDLE_LIFE,
        MAX_CONTENT_LENGTH=_LARGEST_FORM,
        WTF_CSRF_TIME_LIMIT=None,
    )
    pseudonyms = Pseudonyms(settings.key())
    app.extensions["chairside"] = Installation(
        settings=settings,
        store=store,
        wake=wake,
        pseudonyms=pseudonyms,
        addresses=ServiceUrls(settings),
        verifier=Verifier(settings, store),
        inbox=Inbox(store, pseudonyms),
        uploads=Uploads(settings, store, wake),
    )
    app.before_request(_start_clock)
    app.before_request(refuse_undeclared)
    app.before_request(allow_files)
    csrf = CSRFProtect(app)
    # These carry a signature of their own, and no session is read.
    csrf.exempt(receivers.routes)
    csrf.exempt(accounts.opt_out)
    register_pages(app)
    for subject in (
        accounts,
        analysis,
        cases,
        committee,
        digests,
        downloads,
        meta_review_drafts,
        phrases,
        receivers,
        reminders,
        reports,
        revisions,
        notes_and_questions,
        uploads,
        venue_settings,
        worksheet,
    ):
        app.register_blueprint(subject.routes)
    app.after_request(_finish)
    app.register_error_handler(Exception, _explain)
    return app


def _start_clock() -> None:
    g.started = time.perf_counter()


def _finish(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    # The route's name and not the path, which can hold a sign-in token.
    route, seconds = request.endpoint or "unknown", time.perf_counter() - g.started
    receivers.REQUESTS.labels(route, response.status_code).observe(seconds)
    if response.status_code >= 400:
        log.info("request refused", route=route, status=response.status_code)
    response.call_on_close(_collect_garbage)
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    if not isinstance(error, HTTPException):
        log.error("request failed", route=request.endpoint, exc_info=True)
        fault = fault_behind(error)
        unavailable = fault and ServiceUnavailable(
            f"Nothing was stored: {fault.cause}. {fault.cure}"
        )
        error = unavailable or InternalServerError()
    status = error.code or 500
    message = _EXPLANATIONS.get(status, error.description)
    if isinstance(error, CSRFError):
        cure = "Send it again." if has_typed_text() else "Go back, reload the page and try again."
        message = f"The form has expired. {cure}"
    if has_typed_text():
        return unsaved_page(message or error.name), status
    if request.path.startswith(("/webhooks/", "/healthz", "/metrics")):
        return jsonify(error=message), status
    return message_page(error.name, message), status


_THREADS = 16
_CONNECTIONS = 500
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
_OBJECTS_WORTH_COLLECTING = 100_000


def run_web(settings: Settings, listener: socket.socket) -> None:
    """Serve until SIGTERM, and return once the requests in hand are answered."""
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
    """Keep the collector from running while a page is made. A large venue's would stall often."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _collect_garbage() -> None:
    """Free what a large page has left behind, now that nobody is waiting for it."""
    if gc.get_count()[0] > _OBJECTS_WORTH_COLLECTING:
        gc.collect()
