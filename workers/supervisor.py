"""Runs the whole service as child processes, and sees to it that none outlives its parent."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TextIO

import loky
import structlog

from ..celery_config import DEFAULT_QUEUE, GPU_QUEUE
from ..core.errors import ChairsideError

_SUPERVISED = "CHAIRSIDE_SUPERVISED"
_SECONDS_TO_STOP = 6
_LONGEST_RESTART_SECONDS = 60
# Each takes almost half a gigabyte.
_MOST_MODEL_WORKERS = 4
# Pages and the receiver come first, then mail and the list of new submissions, then the models.
# A much lower priority would starve a worker that holds SQLite's lock, for which all others wait.
_WORKER_NICENESS, _MODEL_NICENESS = 2, 6
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

log = structlog.get_logger(__name__)


class _Child:
    """A `chairside` command that is started again whenever it ends."""

    def __init__(
        self,
        arguments: Sequence[str],
        variables: Mapping[str, str],
        *,
        socket_fd: int | None = None,
        niceness: int = _WORKER_NICENESS,
        log_file: TextIO | None = None,
    ) -> None:
        self._arguments, self._variables, self._socket_fd = arguments, variables, socket_fd
        self._niceness, self._log_file, self._pause = niceness, log_file, 0.0
        self._start()

    def _start(self) -> None:
        # Nothing is ever written to its input, which ends when this process does, by any means.
        # In a process group of its own, it hears of Ctrl-C just once: from here.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "chairside", *self._arguments],
            stdin=subprocess.PIPE,
            stderr=self._log_file,
            env={**os.environ, **self._variables, _SUPERVISED: "1"},
            pass_fds=() if self._socket_fd is None else (self._socket_fd,),
            process_group=0,
        )
        self._started, self._ended = time.monotonic(), 0.0
        if self._socket_fd is None:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, self._niceness)
        log.info("started", command=" ".join(self._arguments), pid=self.process.pid)

    def restart_if_ended(self) -> None:
        if (status := self.process.poll()) is None:
            return
        now = time.monotonic()
        if not self._ended:
            self._ended = now
            was_brief = now - self._started < _LONGEST_RESTART_SECONDS
            self._pause = min(2 * self._pause + 0.5, _LONGEST_RESTART_SECONDS) if was_brief else 0
            log.warning("ended", command=" ".join(self._arguments), status=status)
        if now - self._ended >= self._pause:
            self.process.communicate()
            self._start()


def listen(host: str, port: int) -> socket.socket:
    """Open the port on which the web process answers."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = f"Can't listen on {host}:{port}: {error.strerror}."
        raise ChairsideError(f"{cause} Choose another --port or --host.") from error


def supervise(
    listener: socket.socket,
    variables: Mapping[str, str],
    jobs: int | None = None,
    log_file: TextIO | None = None,
) -> None:
    """Run the service until SIGTERM or Ctrl-C. The socket stays open during a web restart.

    `jobs` is the number of workers that run the models, and None stands for one on each core.
    """
    stop: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number is signal.SIGINT:
            signal.signal(number, lambda received, _frame: stop.append(received))
    start = partial(_Child, log_file=log_file)
    children = [
        start(["web", "--fd", str(listener.fileno())], variables, socket_fd=listener.fileno()),
        start(["worker", "--queue", DEFAULT_QUEUE], variables),
        start(["scheduler"], variables),
    ]
    # Most of the models' work is Python, which needs a process for each core.
    for _ in range(jobs or min(loky.cpu_count(), _MOST_MODEL_WORKERS)):
        arguments = ["worker", "--queue", GPU_QUEUE]
        children.append(start(arguments, {**variables, **ONE_THREAD}, niceness=_MODEL_NICENESS))
    while not stop:
        for child in children:
            child.restart_if_ended()
        time.sleep(0.1)
    _stop([child.process for child in children])


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _SECONDS_TO_STOP
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            # Its job stays in the store, and is done again after the next start.
            log.warning("killed, as it was slow to stop", pid=process.pid)
            process.kill()
            process.wait()
    log.info("stopped")


def end_with_supervisor() -> None:
    """Make this process end if its supervisor is killed. Call it first thing in a child."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    if os.environ.get(_SUPERVISED):
        threading.Thread(target=wait, daemon=True).start()
