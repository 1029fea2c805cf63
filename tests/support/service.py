"""The service for tests: in this process with its jobs run by hand, or as real processes."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from functools import cache

import requests
from click.testing import CliRunner
from sqlalchemy import update

from chairside.cli.main import main
from chairside.core.config import VenueConfig
from chairside.core.db import schema
from chairside.core.db.database import Store
from chairside.core.db.jobs import JobKind, backlog
from chairside.core.db.venues import load_stored_venue
from chairside.core.settings import load_settings
from chairside.model.models import Models
from chairside.plugin.service.stored_reports import WHOLE, reported_ids, reports_for
from chairside.plugin.service.urls import venue_slug
from chairside.plugin.web.app import create_app
from chairside.plugin.webhooks import signed_headers
from chairside.workers.admin import read_status
from chairside.workers.jobs.context import Context
from chairside.workers.jobs.reporting import Reporter
from chairside.workers.tasks import run_batch

from .openreview import VENUE
from .servers import free_port, wait_for

OPERATOR_SECRET = "whsec_" + base64.b64encode(b"the operator's secret, for tests").decode()
PAGES = f"/venues/{venue_slug(VENUE)}"


def cli(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout if status == 0 else result.output


def signed(payload, secret=OPERATOR_SECRET):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return {"data": body, "headers": signed_headers(secret, body)}


@cache
def _models():
    return Models()


class Installation:
    """It takes its settings from the environment as it is when this is made."""

    def __init__(self):
        self.settings = load_settings()
        self.store = Store(self.settings.store_url())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.store.close()

    def read(self, function, *arguments):
        with self.store.reading() as connection:
            return function(connection, *arguments)

    def status(self):
        return self.read(read_status)

    def venue(self, name=VENUE):
        return self.read(load_stored_venue, name)

    def reports(self, name=VENUE):
        return self.read(reports_for, name, dict.fromkeys(self.read(reported_ids, name), WHOLE))

    def load_roster(self, text, venue=VENUE, **expected):
        (path := self.settings.path("roster.csv")).write_text(text)
        return cli("venue", "roster", venue, path, **expected)

    def configure(self, text, venue=VENUE):
        """Gives the venue these settings, and the defaults for all others except its places."""
        (path := self.settings.path("venue.toml")).write_text(text)
        resets = (f"--reset={key}" for key in VenueConfig.model_fields if key != "places")
        cli("venue", "configure", venue, path, *resets)


class Service(Installation):
    def __init__(self):
        super().__init__()
        self.context = Context(self.settings, self.store)
        self.models = _models()
        self.context.reporter = Reporter(self.store, self.models, self.context.pseudonyms)
        self.app = create_app(self.settings, self.store, wake=lambda kind: None)

    def send(self, payload, secret=OPERATOR_SECRET):
        return self.app.test_client().post("/webhooks/openreview", **signed(payload, secret))

    def run(self, kind):
        return run_batch(self.context, JobKind(kind))

    def work(self, *kinds):
        """Runs what is due, until nothing is."""
        while sum(map(self.run, kinds or JobKind)):
            pass

    def settle(self):
        self.work()
        assert [f for venue in self.status().venues.values() for f in venue.failures] == []
        assert self.status().pending == 0

    def let_time_pass(self):
        """Jobs that wait, after a failure or a rate limit, become due."""
        waiting = update(schema.jobs).where(schema.jobs.c.due_at.is_not(None))
        with self.store.writing() as connection:
            connection.execute(waiting.values(due_at=datetime.now(UTC)))

    def let_leases_lapse(self):
        """As when the workers that hold them have been dead for a while."""
        held = update(schema.jobs).where(schema.jobs.c.lease.is_not(None))
        with self.store.writing() as connection:
            connection.execute(held.values(leased_until=datetime.now(UTC) - timedelta(minutes=1)))

    def browser(self, address=None):
        """A test client, signed in by a link from the command line if an address is given."""
        browser = self.app.test_client()
        if address:
            link = cli("link", address).strip().removeprefix(self.settings.public_url)
            assert submit(browser, link).status_code == 303
        return browser


def submit(browser, path, **fields):
    """Posts a form with the browser's CSRF token."""
    token = re.search(r'name="csrf_token" value="([^"]+)"', browser.get("/sign-in").text)
    token = token or re.search(r'name="csrf_token" value="([^"]+)"', browser.get(path).text)
    return browser.post(path, data={"csrf_token": token[1], **fields})


class Processes(Installation):
    def __init__(self):
        super().__init__()
        self.port, self.running = free_port(), {}
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.settings.path("log")

    def __exit__(self, *exception):
        for name in list(self.running):
            self.kill(name)
        if exception[0] and self.log.exists():
            print(self.log.read_text()[-6000:])
        super().__exit__()

    def start(self, *arguments, name=None, program=("-m", "chairside")):
        listens = arguments[0] in ("serve", "web")
        port = ["--port", str(self.port)] if listens else []
        with self.log.open("ab") as log:
            self.running[name or arguments[-1]] = process = subprocess.Popen(
                [sys.executable, "-P", *program, *arguments, *port],
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                stdout=log,
                stderr=log,
            )
        if listens:
            self.wait_for(self._is_healthy, "the web process")
        return process

    def wait_for(self, condition, what, pause=0.2):
        def checked():
            assert all(process.poll() is None for process in list(self.running.values()))
            return condition()

        return wait_for(checked, what, pause=pause)

    def settle(self):
        self.wait_for(lambda: not any(job.pending for job in self.read(backlog)), "the jobs", 0.1)
        assert self.status().set_aside == 0

    def kill(self, name):
        process = self.running.pop(name)
        process.send_signal(signal.SIGKILL)
        process.wait()

    def send(self, payload):
        return requests.post(f"{self.url}/webhooks/openreview", timeout=60, **signed(payload))

    def events(self, name):
        lines = (line for line in self.log.read_text().splitlines() if line.startswith("{"))
        return [entry for entry in map(json.loads, lines) if entry["event"] == name]

    def _is_healthy(self):
        try:
            return requests.get(f"{self.url}/healthz", timeout=60).ok
        except requests.ConnectionError:
            return False
