"""Shares the batches of a one-shot run among processes, each with its own models."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

import loky

from ..core.db.cache import CacheFile
from ..core.errors import ChairsideError, describe_fault
from ..core.settings import Device, load_settings
from ..model.models import Models
from .supervisor import ONE_THREAD

CACHE_FILE = "cache.db"

Item = TypeVar("Item")
Result = TypeVar("Result")

# Beyond this the main process, which reads the input and writes the tables, sets the pace.
_MOST_BY_DEFAULT = 8
# So many batches wait for each process, which keeps it busy while the main one does other work.
_AHEAD = 6
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# Loky replaces a process that grows by 300 MB, and loading the models alone can take that much.
_NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_DIED = (
    "A worker process died, most likely for lack of memory. The earlier results are unchanged. "
    "Try again with fewer processes, such as --jobs 1."
)


@dataclass(frozen=True, slots=True)
class WorkerState:
    models: Models
    cache: CacheFile


@dataclass(frozen=True, slots=True)
class _Setup:
    model: str
    device: Device
    cache_file: Path

    def open(self, venue: str, models: Models) -> WorkerState:
        return WorkerState(models, CacheFile(self.cache_file, venue))


class WorkerPool:
    """Runs work in several processes, or in this one until `start_workers` is called.

    The results are the same either way. `jobs` is the most processes to use, and None stands for
    one on each core.
    """

    def __init__(self, model: str | None = None, jobs: int | None = 1) -> None:
        settings = load_settings()
        self._setup = _Setup(model or settings.model, settings.device, settings.path(CACHE_FILE))
        self.models = Models(self._setup.model, settings.device)
        self._size = jobs or min(loky.cpu_count(), _MOST_BY_DEFAULT)
        self._pool: Any = None
        self._states: dict[str, WorkerState] = {}
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._open.close()
        self._pool, self._states = None, {}

    def start_workers(self) -> None:
        """Start the processes. They load their libraries while this one goes on."""
        if self._size == 1 or self._pool:
            return
        # Unlike the standard library's, these never run the caller's script a second time.
        self._pool = loky.ProcessPoolExecutor(
            self._size,
            initializer=_prepare_worker,
            initargs=(os.getpid(),),
            env=ONE_THREAD | _NEVER_REPLACED,
        )
        self._open.callback(self._pool.shutdown, kill_workers=True)
        with _ignoring_interrupts():
            # The pool starts its processes only with its first task.
            self._pool.submit(os.getpid)

    def load_models(self) -> None:
        """Load the models in idle workers. An error is ignored, as it recurs on first use."""
        for _ in range(self._size if self._pool else 0):
            self._pool.submit(_load_models, self._setup)

    def state(self, venue: str) -> WorkerState:
        """Return this process's own models and cache."""
        if venue not in self._states:
            self._states[venue] = self._setup.open(venue, self.models)
            self._open.enter_context(self._states[venue].cache)
        return self._states[venue]

    def map(
        self, venue: str, work: Callable[[WorkerState, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Run `work` on each item, and yield the results in order. `work` must be picklable."""
        # Opening the cache here first settles its format before several processes try to.
        state = self.state(venue)
        if self._pool is None:
            yield from (work(state, item) for item in items)
            return
        with _explaining_deaths():
            submit = partial(self._pool.submit, _run, self._setup, venue, work)
            started = map(submit, items)
            waiting: deque[Future[Result]] = deque(islice(started, _AHEAD * self._size))
            while waiting:
                result = waiting.popleft().result()
                waiting.extend(islice(started, 1))
                yield result


def reduce_garbage_collection() -> None:
    """Look for reference cycles less often. A run makes millions of objects and few cycles."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def _explaining_deaths() -> Iterator[None]:
    try:
        yield
    except loky.BrokenProcessPool as error:
        raise ChairsideError(_DIED) from error


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Start processes that ignore Ctrl-C, so that it reaches only this one, which stops them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _prepare_worker(parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # A parent that is killed can't stop its workers, so they watch for that themselves.
    threading.Thread(target=follow_parent, daemon=True).start()
    reduce_garbage_collection()


@cache
def _own_models(setup: _Setup) -> Models:
    return Models(setup.model, setup.device)


def _load_models(setup: _Setup) -> None:
    _own_models(setup).load()


@cache
def _own_state(setup: _Setup, venue: str) -> WorkerState:
    return setup.open(venue, _own_models(setup))


def _run(
    setup: _Setup, venue: str, work: Callable[[WorkerState, Item], Result], item: Item
) -> Result:
    try:
        return work(_own_state(setup, venue), item)
    except OSError:
        raise
    except Exception as error:
        # Our own errors, and the database's, don't survive the way to the main process.
        if message := str(error) if isinstance(error, ChairsideError) else describe_fault(error):
            raise ChairsideError(message) from None
        raise
