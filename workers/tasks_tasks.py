"""The Celery tasks: one for each kind of job, and the sweep. All they do is in plain functions."""

import gc
import time
from collections.abc import Sequence
from typing import Any

import structlog
from celery import signals

from ..celery_config import GPU_QUEUE, SWEEP_TASK
from ..core.db.jobs import JobKind
from ..core.settings import Settings
from ..plugin.broker import create_celery, task_name, wake
from ..plugin.ingest.configuring_upgrading import open_upgraded_store
from .jobs.context import Context
from .scheduler import due_kinds, sweep
from .tasks import run_batch

# After this long a task gives the other kinds of job their turn, and asks for another.
_TURN_SECONDS = 2
_THREADS = 4

log = structlog.get_logger(__name__)


def run_worker(settings: Settings, queues: Sequence[str]) -> None:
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


def _load_models(context: Context) -> None:
    reporter = context.reporter
    log.info("models loaded", versions=reporter.load_models(), device=reporter.describe_device())


def _add_job_task(app: Any, context: Context, kind: JobKind) -> None:
    def work() -> None:
        started = time.monotonic()
        while not context.stopping.is_set() and run_batch(context, kind):
            wake(app, due_kinds(context.store))
            if time.monotonic() - started > _TURN_SECONDS:
                return

    app.task(work, name=task_name(kind), shared=False)


def _add_sweep_task(app: Any, context: Context) -> None:
    def sweep_and_wake() -> None:
        sweep(context.settings, context.store)
        wake(app, due_kinds(context.store))

    app.task(sweep_and_wake, name=SWEEP_TASK, shared=False)
