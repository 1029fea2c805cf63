"""The Celery tasks. Each claims a batch of jobs, runs it and records how it went."""

import ctypes
import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psutil
import structlog
from celery import signals
from celery.worker import state
from sqlalchemy.exc import DBAPIError

from ..celery_config import GPU_QUEUE, SWEEP_TASK
from ..core.db import jobs
from ..core.db.jobs import Claim, JobKind
from ..core.errors import LockoutError, OutageError, TryLaterError
from ..core.logs import reason_for
from ..core.settings import Settings
from ..plugin.broker import create_celery, task_name, wake
from ..plugin.ingest.upgrade import open_upgraded_store
from .jobs import analyzing, figures, ingesting, posting, sending
from .jobs.context import Context
from .pool import reduce_garbage_collection
from .scheduler import sweep

log = structlog.get_logger(__name__)

# After this long a task gives the other kinds of job their turn, and asks for another.
_TURN_SECONDS = 2
_THREADS = 4
_LOAD_THE_WHOLE_VENUE = (JobKind.FIGURES, JobKind.FIT, JobKind.ANALYZE, JobKind.WORKBOOK)
_MOST_BYTES_KEPT = 200_000_000


@dataclass(frozen=True, slots=True)
class Handler:
    run: Callable[[Context, Claim], None]
    """It may finish jobs as it stores their results. The rest are finished when it returns."""
    batch_size: int = 1
    outage_pauses: tuple[int, ...] | None = None
    """The seconds between attempts while an outside system is away, if not the usual ones."""


def _prepare_workbook(context: Context, claim: Claim) -> None:
    # Imported late, since it brings Flask and all the pages, which few workers will ever need.
    from ..plugin.web.downloads import prepare_workbook

    prepare_workbook(context.store, context.pseudonyms, claim)


HANDLERS = {
    JobKind.POLL: Handler(ingesting.poll),
    JobKind.READ: Handler(ingesting.read_events, batch_size=100),
    JobKind.DETECTED_FORMS: Handler(ingesting.redetect_forms),
    JobKind.FIGURES: Handler(
        lambda context, claim: figures.follow_import(context.store, context.pseudonyms, claim)
    ),
    JobKind.LIST: Handler(
        lambda context, claim: figures.list_submissions(context.store, context.pseudonyms, claim),
        batch_size=100,
    ),
    JobKind.FIT: Handler(lambda context, claim: context.reporter.fit(claim)),
    JobKind.REPORT: Handler(lambda context, claim: context.reporter.report(claim), batch_size=50),
    JobKind.POST: Handler(posting.post_notes, batch_size=20),
    JobKind.ANALYZE: Handler(analyzing.analyze_venue),
    JobKind.WORKBOOK: Handler(_prepare_workbook),
    JobKind.DIGEST: Handler(sending.send_digest),
    JobKind.SIGN_IN: Handler(sending.send_sign_in_link, outage_pauses=sending.SIGN_IN_PAUSES),
    JobKind.INVITE: Handler(sending.send_sign_in_link),
    JobKind.REMIND: Handler(sending.remind),
}


def run_batch(context: Context, kind: JobKind) -> bool:
    """Claim a batch of jobs, run it and record how it went. Return False if none was due."""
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
    """Keep renewing the lease. It can then be short, so a dead worker's jobs are soon freed."""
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


def run_worker(settings: Settings, queues: Sequence[str]) -> None:
    """Run a Celery worker until it is stopped. After a large job, it may start afresh."""
    is_ending = threading.Event()
    signals.worker_shutting_down.connect(lambda **_: is_ending.set(), weak=False)
    if _work(settings, queues).stopping.is_set() and not is_ending.is_set():
        # The process keeps its id, so whatever watches over it notices nothing.
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _work(settings: Settings, queues: Sequence[str]) -> Context:
    """Run Celery, with a task for each kind of job and one for the sweep."""
    with open_upgraded_store(settings) as store:
        context = Context(settings, store)
        app = create_celery(settings)
        _add_sweep_task(app, context)
        for kind in JobKind:
            _add_job_task(app, context, kind)
        signals.worker_shutting_down.connect(lambda **_: context.stopping.set(), weak=False)
        # CUDA doesn't survive a fork, so models run in the main process, one batch at a time.
        # The other jobs mostly wait for the network, which suits threads.
        has_models = GPU_QUEUE in queues
        if has_models:
            _load_models(context)
        # The libraries and models live for good; collections, and the one at exit, can skip them.
        gc.freeze()
        reduce_garbage_collection()
        log.info("working", queues=list(queues))
        if not has_models:
            # A message that can't be acknowledged during an outage counts against the limit for
            # good. Once enough do, the worker stops listening, and never learns of the outage.
            app.conf.worker_prefetch_multiplier = 0
        app.Worker(
            queues=list(queues),
            pool="solo" if has_models else "threads",
            concurrency=1 if has_models else _THREADS,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            quiet=True,
        ).start()
    return context


def _load_models(context: Context) -> None:
    reporter = context.reporter
    log.info("models loaded", versions=reporter.load_models(), device=reporter.describe_device())


def _add_job_task(app: Any, context: Context, kind: JobKind) -> None:
    def work() -> None:
        started, memory = time.monotonic(), _memory()
        while not context.stopping.is_set() and _run_next_batch(context, kind):
            due = _wake_for_due_jobs(app, context)
            if kind in _LOAD_THE_WHOLE_VENUE:
                _release_memory(context, memory)
            if kind in due and time.monotonic() - started > _TURN_SECONDS:
                return
        _return_free_memory()

    app.task(work, name=task_name(kind), shared=False)


def _run_next_batch(context: Context, kind: JobKind) -> bool:
    """Run a batch of this kind. Chairs need the list first, so the model workers help with it."""
    return (kind is JobKind.REPORT and run_batch(context, JobKind.LIST)) or run_batch(context, kind)


def _wake_for_due_jobs(app: Any, context: Context) -> Collection[JobKind]:
    """Wake the workers for each kind of job that is due, and return those kinds."""
    with context.store.reading() as connection:
        kinds = jobs.due_kinds(connection)
    wake(app, kinds)
    return kinds


def _memory() -> int:
    return psutil.Process().memory_info().rss


def _return_free_memory() -> None:
    """Hand back the memory that Linux's C library has freed, and would otherwise keep."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def _release_memory(context: Context, before: int) -> None:
    """Give a venue's worth of memory back to the system, if need be by starting afresh.

    Python can't return a block of memory in which a single object is still alive.
    """
    gc.collect()
    _return_free_memory()
    if (kept := _memory() - before) > _MOST_BYTES_KEPT:
        log.info("restarting to free memory", megabytes=kept // 1_000_000)
        context.stopping.set()
        state.should_stop = os.EX_OK  # As after SIGTERM, running jobs are finished first.


def _add_sweep_task(app: Any, context: Context) -> None:
    def sweep_and_wake() -> None:
        sweep(context.settings, context.store)
        _wake_for_due_jobs(app, context)

    app.task(sweep_and_wake, name=SWEEP_TASK, shared=False)
