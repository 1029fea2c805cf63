"""The sweep: marks the jobs whose time has come, and frees those of dead workers."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from ...core.settings import Settings
from ...core.store import jobs, timers
from ...core.store.database import Store
from ...core.store.jobs import JobKind
from ...core.store.venues import stored_config, venue_names
from ...plugin.desk import ROSTER
from ...plugin.mail import digest
from ...plugin.mail.smtp import has_smtp
from ...plugin.openreview.names import CONNECTED
from .fits import FIT_STAMP


def sweep(settings: Settings, store: Store) -> None:
    """Any number may run at once: a timer moves in the transaction that marks its jobs."""
    with store.writing() as connection:
        jobs.release_abandoned(connection)
        venues = venue_names(connection)
    for venue in venues:
        with store.writing() as connection:
            _plan_poll(connection, venue, settings)
            _plan_fit(connection, venue, settings)
            _plan_digests(connection, venue, settings)


def due_kinds(store: Store) -> list[JobKind]:
    with store.reading() as connection:
        return [kind for kind in JobKind if jobs.is_due(connection, kind)]


def _plan_poll(connection: Connection, venue: str, settings: Settings) -> None:
    next_at = datetime.now(UTC) + timedelta(seconds=settings.poll_seconds)
    if CONNECTED.get(connection, venue) and timers.take_turn(connection, venue, "poll", next_at):
        jobs.mark(connection, venue, JobKind.POLL)


def _plan_fit(connection: Connection, venue: str, settings: Settings) -> None:
    now, period = datetime.now(UTC), timedelta(hours=settings.refit_hours)
    stamp = FIT_STAMP.get(connection, venue)
    if stamp is None or now - stamp.at < period:
        return
    is_time = timers.take_turn(connection, venue, "fit", now + period)
    if is_time and stamp.is_behind(connection, venue):
        jobs.mark(connection, venue, JobKind.FIT)


def _plan_digests(connection: Connection, venue: str, settings: Settings) -> None:
    config = stored_config(connection, venue).digest
    next_at = digest.next_digest_time(config, datetime.now(UTC))
    if next_at is None or (config.channel == "smtp" and not has_smtp(settings)):
        timers.clear_timer(connection, venue, digest.TIMER)
        return
    # The first turn only sets the timer. After an outage, one digest stands for all those missed.
    was_set = timers.next_turn(connection, venue, digest.TIMER) is not None
    if timers.take_turn(connection, venue, digest.TIMER, next_at) and was_set:
        jobs.mark(connection, venue, JobKind.DIGEST, ROSTER.all(connection, venue))
