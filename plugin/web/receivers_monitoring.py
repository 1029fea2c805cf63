"""The health check, and metrics for Prometheus."""

import hmac
from collections.abc import Iterator
from datetime import UTC, datetime

from flask import Blueprint, Response, abort, jsonify, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from ...core.db.jobs import JobKind, backlog
from ...core.db.venues_venues import venue_names
from ..openreview.client_pacing import lockout_end
from ..openreview.poller import POSITION
from ..service.stored_reports import ENTRIES
from .guards import outside_venues
from .site import site

monitoring_routes = Blueprint("monitoring", __name__)

REQUESTS = Histogram(
    "chairside_request_seconds", "Time taken to answer.", ("route", "status"), registry=None
)


@monitoring_routes.get("/healthz")
@outside_venues
def health() -> Response:
    """The broker is not part of it: without one, events are still taken and kept."""
    try:
        with site().store.reading() as connection:
            connection.execute(select(1))
    except DBAPIError:
        abort(503, "The database can't be reached.")
    return jsonify(status="ok")


@monitoring_routes.get("/metrics")
@outside_venues
def metrics() -> Response:
    """Behind a token, since a venue's counts are not for a chair with a conflict."""
    if (token := site().settings.metrics_token) is None:
        abort(404)
    offered = request.headers.get("Authorization", "").encode()
    if not hmac.compare_digest(offered, f"Bearer {token.get_secret_value()}".encode()):
        abort(401, "Send CHAIRSIDE_METRICS_TOKEN as a bearer token.")
    registry = CollectorRegistry()
    registry.register(REQUESTS)
    with site().store.reading() as connection:
        registry.register(_StoreMetrics(connection))
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _StoreMetrics(Collector):
    """Read from the store, so that one address covers the workers on every machine."""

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
            reports.add_metric((venue,), ENTRIES.count(self._connection, venue))
            if (position := POSITION.get(self._connection, venue)) and position.polled_at:
                polled.add_metric((venue,), position.polled_at.timestamp())
        yield from (pending, set_aside, wait, reports, polled)
        yield GaugeMetricFamily(
            "chairside_lockout_seconds",
            "How much longer OpenReview's rate limit locks the account out.",
            value=((lockout_end(self._connection) or now) - now).total_seconds(),
        )
