"""Wakes the workers through Celery. Tasks go by name, so none of their code is imported here."""

import json
import threading
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

import structlog
from celery import Celery, signals
from kombu.transport import filesystem

from .. import celery_config
from ..core.db.jobs import JobKind
from ..core.settings import Settings

_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_WAKINGS = 0.25

log = structlog.get_logger(__name__)


class _AtomicChannel(filesystem.Channel):
    """Puts and takes each message file in one step.

    kombu's own channel lets a half-written file be read, and two workers take the same one.
    """

    supports_fanout = False

    # kombu's own classes disagree on this signature.
    def _put(self, queue: str, message: object, **_: object) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}")
        draft.write_text(json.dumps(message))
        draft.rename(f"{draft}.{queue}.msg")

    def _get(self, queue: str) -> Any:  # type: ignore[override]
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            with suppress(FileNotFoundError):
                message = path.read_text()
                path.unlink()
                return json.loads(message)
        raise Empty


class EmbeddedTransport(filesystem.Transport):
    Channel = _AtomicChannel


def create_celery(settings: Settings) -> Any:
    app = Celery("chairside", set_as_current=False)
    app.config_from_object(celery_config)
    # With anything connected to this signal, Celery leaves the process's logging as it is.
    signals.setup_logging.connect(_keep_logging)
    if settings.broker_url:
        app.conf.broker_url = settings.broker_url.get_secret_value()
        app.conf.broker_transport_options = {"socket_connect_timeout": 3}
        return app
    (folder := settings.path("broker")).mkdir(exist_ok=True)
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport = f"{__name__}:{EmbeddedTransport.__name__}"
    app.conf.broker_transport_options = {
        "data_folder_in": str(folder),
        "data_folder_out": str(folder),
        "control_folder": str(folder),
        "polling_interval": _POLL_SECONDS,
    }
    # Under a limit, a transport that polls stalls for two seconds whenever it is reached.
    app.conf.worker_prefetch_multiplier = 0
    return app


def _keep_logging(**_details: object) -> None:
    return


def task_name(kind: JobKind) -> str:
    return f"chairside.{kind}"


def wake(app: Any, kinds: Iterable[JobKind]) -> None:
    """Tell workers that jobs are due. A failure is only logged, as the next sweep tries again."""
    try:
        for kind in kinds:
            app.send_task(task_name(kind))
    except Exception as error:
        log.warning("broker unreachable", error=type(error).__name__)


class Waker:
    """Wakes workers from a thread of its own, so that no request waits for the broker."""

    def __init__(self, settings: Settings) -> None:
        self._app = create_celery(settings)
        self._lock = threading.Lock()
        self._wanted: set[JobKind] = set()
        self._is_sending = False

    def __call__(self, kind: JobKind) -> None:
        with self._lock:
            self._wanted.add(kind)
            if not self._is_sending:
                self._is_sending = True
                threading.Thread(target=self._send, daemon=True).start()

    def _send(self) -> None:
        while True:
            with self._lock:
                kinds, self._wanted = self._wanted, set()
                self._is_sending = bool(kinds)
            if not kinds:
                return
            wake(self._app, kinds)
            # A burst of events then costs a few messages, and reaches the worker as a batch.
            time.sleep(_SECONDS_BETWEEN_WAKINGS)
