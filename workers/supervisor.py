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

import structlog

from ..celery_config import DEFAULT_QUEUE, GPU_QUEUE

_SUPERVISED = "CHAIRSIDE_SUPERVISED"
_SECONDS_TO_STOP = 6
_LONGEST_RESTART_SECONDS = 60
# Workers yield to the receiver, which senders are waiting for.
_WORKER_NICENESS = 5

log = structlog.get_logger(__name__)


class _Child:
    """A `chairside` command that is started again whenever it ends."""

    def __init__(
        self, arguments: Sequence[str], variables: Mapping[str, str], socket_fd: int | None = None
    ) -> None:
        self._arguments, self._variables, self._socket_fd = arguments, variables, socket_fd
        self._pause = 0.0
        self._start()

    def _start(self) -> None:
        # Nothing is ever written to its input, which ends when this process does, by any means.
        # In a process group of its own, it hears of Ctrl-C just once: from here.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "chairside", *self._arguments],
            stdin=subprocess.PIPE,
            env={**os.environ, **self._variables, _SUPERVISED: "1"},
            pass_fds=() if self._socket_fd is None else (self._socket_fd,),
            process_group=0,
        )
        self._started, self._ended = time.monotonic(), 0.0
        if self._socket_fd is None:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, _WORKER_NICENESS)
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


def supervise(listener: socket.socket, variables: Mapping[str, str]) -> None:
    """Run the service until SIGTERM or Ctrl-C. The socket stays open during a web restart."""
    stop: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number is signal.SIGINT:
            signal.signal(number, lambda received, _frame: stop.append(received))
    children = [
        _Child(["web", "--fd", str(listener.fileno())], variables, listener.fileno()),
        _Child(["worker", "--queue", GPU_QUEUE], variables),
        _Child(["worker", "--queue", DEFAULT_QUEUE], variables),
        _Child(["scheduler"], variables),
    ]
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
