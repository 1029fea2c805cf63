"""Routes that programs call: the signed webhooks, the health check and Prometheus metrics.

A webhook answers 202 only once what it was sent is stored.
"""

import hmac
import json
from collections.abc import Iterator
from datetime import UTC, datetime

from flask import Blueprint, Response, abort, jsonify, request
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from ...analytics.phrasing import counted, listed
from ...core.db.jobs import JobKind, backlog
from ...core.db.venues import venue_names
from ...core.errors import ChairsideError
from ...core.records import Export, Review
from ..ingest.importing import import_inputs
from ..ingest.removals import Extent
from ..openreview.client import lockout_end
from ..openreview.notes.events import sort_delivery
from ..openreview.notes.note import MalformedNoteError
from ..openreview.poller import POSITION
from ..service.stored_reports import count_reports
from ..webhooks import Sender
from .forms import save_file, upload_folder, without_folders
from .guards import outside_venues
from .installation import installation, reading

routes = Blueprint("receivers", __name__)

MEGABYTE = 2**20


@routes.post("/webhooks/openreview")
@outside_venues
def openreview() -> ResponseReturnValue:
    body, sender = _signed_body(installation().settings.max_event_mb)
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        abort(400, "The body is not valid JSON.")
    try:
        delivery = sort_delivery(payload)
        for venue in filter(None, (*delivery.items, *delivery.hinted)):
            _check_venue(sender, venue)
        checked = installation().inbox.prepare(delivery, sender.venue)
    except MalformedNoteError as error:
        abort(400, f"Nothing was stored. One item is malformed: {error}.")
    installation().inbox.save(checked)
    if checked.events:
        installation().wake(JobKind.READ)
    if checked.to_poll:
        installation().wake(JobKind.POLL)
    return jsonify(stored=sum(map(len, checked.events.values()))), 202


@routes.post("/webhooks/cmt")
@outside_venues
def cmt() -> ResponseReturnValue:
    """Take a CMT export, as a multipart form so that the signature covers venue and time."""
    _, sender = _signed_body(installation().settings.max_upload_mb)
    venue = request.form.get("venue", sender.venue or "").strip()
    if not venue or not venue.isprintable() or not request.files.getlist("file"):
        abort(400, "Send a multipart form with a venue and one or more files, each named file.")
    _check_venue(sender, venue)
    as_of, extent, earlier = _as_of(), _extent(), request.files.get("before")
    try:
        # The files hold names and confidential answers, so they last only while they are read.
        with upload_folder() as folder:
            imported = import_inputs(
                installation().store,
                venue,
                [save_file(file, folder) for file in request.files.getlist("file")],
                pseudonyms=installation().pseudonyms,
                before=None if earlier is None else save_file(earlier, folder),
                as_of=as_of,
                extent=extent,
            )
    except ChairsideError as error:
        abort(400, str(error))
    installation().wake(JobKind.REPORT)
    export = imported.export
    lines = (*export.notices, *export.problems, *imported.notices)
    notices = [without_folders(line, folder) for line in lines]
    return jsonify(changed=len(imported.changed), notices=[*notices, _contents(export)]), 202


def _contents(export: Export) -> str:
    submissions = {record.submission_id for record in export.records if not record.deleted}
    reviews = {r.id for r in export.records if isinstance(r, Review) and not r.deleted}
    held = counted(len(submissions), "submission"), counted(len(reviews), "review")
    return f"The upload holds {listed(held)}."


def _signed_body(megabytes: float) -> tuple[bytes, Sender]:
    request.max_content_length = int(megabytes * MEGABYTE)
    body = request.get_data()
    if (sender := installation().verifier.sender(body, dict(request.headers.items()))) is None:
        abort(401, "The signature is missing, wrong, or more than five minutes old.")
    return body, sender


def _check_venue(sender: Sender, venue: str) -> None:
    if not sender.may_write(venue):
        abort(401, "The signature is not good for that venue.")


def _as_of() -> datetime | None:
    if not (text := request.form.get("as_of")):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        abort(400, "Give as_of with its offset, as in 2030-03-09T18:00:00+00:00.")
    return moment


def _extent() -> Extent | None:
    if (text := request.form.get("extent", "")) not in ("", *Extent):
        abort(400, "Give extent as whole or part, or leave it out.")
    return Extent(text) if text else None


REQUESTS = Histogram(
    "chairside_request_seconds", "Time taken to answer.", ("route", "status"), registry=None
)


@routes.get("/healthz")
@outside_venues
def health() -> Response:
    """Check the store. The broker is left out: without one, events are still taken and kept."""
    try:
        with reading() as connection:
            connection.execute(select(1))
    except DBAPIError:
        abort(503, "The database can't be reached.")
    return jsonify(status="ok")


@routes.get("/metrics")
@outside_venues
def metrics() -> Response:
    """Serve Prometheus's metrics behind a token, as a venue's counts are not for every chair."""
    if (token := installation().settings.metrics_token) is None:
        abort(404)
    offered = request.headers.get("Authorization", "").encode()
    if not hmac.compare_digest(offered, f"Bearer {token.get_secret_value()}".encode()):
        abort(401, "Send CHAIRSIDE_METRICS_TOKEN as a bearer token.")
    registry = CollectorRegistry()
    registry.register(REQUESTS)
    with reading() as connection:
        registry.register(_StoreMetrics(connection))
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _StoreMetrics(Collector):
    """The metrics that are read from the store, which cover the workers on every machine."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"chairside_{name}", meaning, labels=("venue", *labels))

        pending = gauge("jobs_pending", "Jobs that are waiting or running.", "kind")
        set_aside = gauge("jobs_set_aside", "Jobs that kept failing.", "kind")
        wait = gauge("jobs_wait_seconds", "How long the oldest job has been due.", "kind")
        reports = gauge("reports", "Submissions that have a report.")
        polled = gauge("polled_timestamp_seconds", "When the last poll of OpenReview finished.")
        now = datetime.now(UTC)
        for venue in venue_names(self._connection):
            rows = {row.kind: row for row in backlog(self._connection, venue)}
            for kind in JobKind:
                row = rows.get(kind)
                pending.add_metric((venue, kind), row.pending if row else 0)
                set_aside.add_metric((venue, kind), row.set_aside if row else 0)
                oldest = min(row.oldest or now, now) if row else now
                wait.add_metric((venue, kind), (now - oldest).total_seconds())
            reports.add_metric((venue,), count_reports(self._connection, venue))
            if (position := POSITION.get(self._connection, venue)) and position.polled_at:
                polled.add_metric((venue,), position.polled_at.timestamp())
        yield from (pending, set_aside, wait, reports, polled)
        yield GaugeMetricFamily(
            "chairside_lockout_seconds",
            "How much longer OpenReview's rate limit locks the account out.",
            value=((lockout_end(self._connection) or now) - now).total_seconds(),
        )
