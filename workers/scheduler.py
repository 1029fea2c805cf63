"""The sweep: marks the jobs whose time has come, frees those of dead workers, and tidies up."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from ..core.db import accounts, jobs, search_index
from ..core.db.accounts import load_roster
from ..core.db.database import Store
from ..core.db.jobs import JobKind
from ..core.db.key_value import INSTALLATION, DerivedTable, has_outdated_values
from ..core.db.venues import stored_config, stored_submission_ids, venue_names
from ..core.settings import Settings
from ..plugin.openreview import event_log
from ..plugin.openreview.names import CONNECTED
from ..plugin.service import digest
from ..plugin.service.stored_analyses import ANALYSED
from ..plugin.service.venue_state import FIT_INPUTS
from .jobs.sending import why_no_digests

_BETWEEN_TIDYING = timedelta(hours=1)
# Extensions can give a venue many deadlines in one day.
_BETWEEN_DEADLINE_FITS = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class _Renewed:
    """An empty value. Its revision tells which code last looked for outdated values."""


_RENEWED = DerivedTable("renewed", _Renewed)


def sweep(settings: Settings, store: Store) -> None:
    """Mark the jobs whose time has come.

    Several sweeps may run at once, since a timer moves in the transaction that marks its jobs.
    """
    with store.writing() as connection:
        jobs.release_abandoned(connection)
        next_at = datetime.now(UTC) + _BETWEEN_TIDYING
        if is_time_to_tidy := jobs.take_turn(connection, INSTALLATION, "tidy", next_at):
            accounts.forget_expired(connection)
        venues = venue_names(connection)
    for venue in venues:
        with store.writing() as connection:
            _plan_renewal(connection, venue)
            _plan_poll(connection, venue, settings)
            _plan_fit(connection, venue, settings)
            _plan_digests(connection, venue, settings)
        if is_time_to_tidy:
            search_index.erase_replaced(store, venue)


def _plan_renewal(connection: Connection, venue: str) -> None:
    """After an upgrade, have all derived values made again. Until then pages show the old."""
    if _RENEWED.is_current(connection, venue):
        return
    is_outdated = has_outdated_values(connection, venue)
    _RENEWED.put(connection, venue, _Renewed())
    if not is_outdated:
        return
    event_log.read_all_again(connection, venue, in_background=True)
    submissions = stored_submission_ids(connection, venue)
    jobs.mark(connection, venue, JobKind.REPORT, submissions, in_background=True)
    if ANALYSED.count(connection, venue):
        jobs.mark(connection, venue, JobKind.ANALYZE)


def _plan_poll(connection: Connection, venue: str, settings: Settings) -> None:
    next_at = datetime.now(UTC) + timedelta(seconds=settings.poll_seconds)
    if CONNECTED.get(connection, venue) and jobs.take_turn(connection, venue, "poll", next_at):
        jobs.mark(connection, venue, JobKind.POLL)


def _plan_fit(connection: Connection, venue: str, settings: Settings) -> None:
    now, period = datetime.now(UTC), timedelta(hours=settings.refit_hours)
    fit_inputs = FIT_INPUTS.get(connection, venue)
    if fit_inputs is None:
        return
    has_passed = fit_inputs.next_deadline is not None and fit_inputs.next_deadline < now
    if has_passed and jobs.take_turn(connection, venue, "deadline", now + _BETWEEN_DEADLINE_FITS):
        jobs.mark(connection, venue, JobKind.FIT)
    if now - fit_inputs.at < period:
        return
    is_time = jobs.take_turn(connection, venue, "fit", now + period)
    if is_time and fit_inputs.is_behind(connection, venue):
        jobs.mark(connection, venue, JobKind.FIT)


def _plan_digests(connection: Connection, venue: str, settings: Settings) -> None:
    config = stored_config(connection, venue).digest
    next_at = digest.next_digest_time(config, datetime.now(UTC))
    if next_at is None or why_no_digests(connection, venue, settings):
        jobs.clear_timer(connection, venue, digest.TIMER)
        return
    # The first turn only sets the timer. After an outage, one digest stands for all those missed.
    was_set = jobs.next_turn(connection, venue, digest.TIMER) is not None
    if jobs.take_turn(connection, venue, digest.TIMER, next_at) and was_set:
        jobs.mark(connection, venue, JobKind.DIGEST, load_roster(connection, venue))
