"""Claims a batch of jobs, keeps its lease alive, and records how it went."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import structlog
from sqlalchemy.exc import DBAPIError

from ..core.db import jobs
from ..core.db.jobs import Claim, JobKind
from ..core.errors import LockoutError, OutageError, TryLaterError
from ..core.logs import reason_for
from .jobs import analyzing, ingesting, sending, sending_mailing, sending_reminding
from .jobs.context import Context

log = structlog.get_logger(__name__)


@dataclass(frozen=True, slots=True)
class Handler:
    run: Callable[[Context, Claim], None]
    """It may finish jobs as it stores their results. The rest are finished when it returns."""
    batch_size: int = 1
    outage_pauses: tuple[int, ...] | None = None
    """The seconds between attempts while an outside system is away, if not the usual ones."""


HANDLERS = {
    JobKind.POLL: Handler(ingesting.poll),
    JobKind.READ: Handler(ingesting.read_events, batch_size=100),
    JobKind.DETECTED_FORMS: Handler(ingesting.redetect_forms),
    JobKind.FIT: Handler(lambda context, claim: context.reporter.fit(claim)),
    JobKind.REPORT: Handler(lambda context, claim: context.reporter.report(claim), batch_size=50),
    JobKind.POST: Handler(sending.post_notes, batch_size=20),
    JobKind.ANALYZE: Handler(analyzing.analyze_venue),
    JobKind.DIGEST: Handler(sending_mailing.send_digest),
    JobKind.SIGN_IN: Handler(
        sending_mailing.send_sign_in_link, outage_pauses=sending_mailing.SIGN_IN_PAUSES
    ),
    JobKind.REMIND: Handler(sending_reminding.remind),
}


def run_batch(context: Context, kind: JobKind) -> bool:
    """False if nothing of this kind was due."""
    handler, store = HANDLERS[kind], context.store
    lease = timedelta(seconds=context.settings.lease_seconds)
    with store.writing() as connection:
        claim = jobs.claim(connection, kind, handler.batch_size, lease)
    if claim is None:
        return False
    started, size = time.monotonic(), len(claim.subjects)
    with structlog.contextvars.bound_contextvars(job=kind.value, venue=claim.venue, size=size):
        try:
            with _kept_alive(context, claim, lease):
                handler.run(context, claim)
        except TryLaterError as pause:
            if isinstance(pause, LockoutError):
                log.warning("locked out", until=pause.until.isoformat(), reason=str(pause))
            else:
                log.info("job put off", until=pause.until.isoformat(), reason=str(pause))
            with store.writing() as connection:
                jobs.postpone(connection, claim, pause.until)
        except Exception as error:
            log.error("job failed", attempt=claim.attempts, exc_info=True)
            pauses = handler.outage_pauses if isinstance(error, OutageError) else None
            with store.writing() as connection:
                jobs.fail(connection, claim, reason_for(error), pauses)
        else:
            with store.writing() as connection:
                jobs.finish(connection, claim, jobs.held(connection, claim))
            log.info("job done", seconds=round(time.monotonic() - started, 3))
    return True


@contextmanager
def _kept_alive(context: Context, claim: Claim, lease: timedelta) -> Iterator[None]:
    """A short lease that is renewed frees a dead worker's jobs soon, however long a job takes."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(lease.total_seconds() / 4):
            try:
                with context.store.writing() as connection:
                    jobs.renew(connection, claim, lease)
            except DBAPIError:
                log.warning("lease not renewed", exc_info=True)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
