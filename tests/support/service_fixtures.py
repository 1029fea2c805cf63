"""The service as fixtures, from an empty installation to a venue with all its reports."""

import threading
from datetime import timedelta

import pytest
import structlog
from werkzeug.serving import make_server

from chairside.workers.jobs import ingesting
from support.conference import ROSTER, Conference
from support.openreview import VENUE, StandIn
from support.service import OPERATOR_SECRET, Service, cli


@pytest.fixture
def openreview(home, monkeypatch):
    with StandIn() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def conference(openreview):
    return Conference(openreview).review_everything()


@pytest.fixture(autouse=True)
def _operator(home, monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_WEBHOOK_SECRET", OPERATOR_SECRET)
    monkeypatch.setattr(ingesting, "_BETWEEN_POLLS", timedelta(0))


@pytest.fixture(autouse=True)
def _plain_logs():
    structlog.reset_defaults()
    structlog.configure([structlog.processors.format_exc_info, structlog.processors.JSONRenderer()])


@pytest.fixture
def service(openreview, mailbox):
    with Service() as opened:
        yield opened


@pytest.fixture
def url(service):
    server = make_server("127.0.0.1", 0, service.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
    server.server_close()


@pytest.fixture
def live(service, conference):
    """A connected venue with its roster, and all its reports made."""
    cli("venue", "connect", VENUE)
    service.load_roster(ROSTER)
    service.settle()
    return service
