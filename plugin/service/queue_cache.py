"""Keeps program chairs' queues in memory, since a large venue's takes over a second to load.

Every visit reads the queue's inputs afresh, the chair's rights among them. The kept queue is used
only if they are all unchanged, so a new conflict or report holds at once.
"""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from ...core.report import QueueEntry
from .chair_view import ChairView

_MOST_QUEUES = 4


@dataclass(frozen=True, slots=True)
class LoadedQueue:
    """What `ChairView.queue_and_awaited` returns. Visits share it, so none may change it."""

    entries: list[QueueEntry]
    awaited: set[str]
    inputs: object = None
    computed: dict[Hashable, Any] = field(default_factory=dict)
    """What pages have worked out from the queue alone."""


_lock = threading.Lock()
_kept: dict[tuple[str, str], LoadedQueue] = {}
"""By venue and chair, the least recently used first."""


def load_queue(connection: Connection, chair_view: ChairView) -> LoadedQueue:
    if not chair_view.viewer.can_view_whole_venue():
        return LoadedQueue(*chair_view.queue_and_awaited(connection))
    key, inputs = (chair_view.venue, chair_view.chair.id), chair_view.queue_inputs(connection)
    queue = _kept.get(key)
    if queue is None or queue.inputs != inputs:
        queue = LoadedQueue(*chair_view.queue_and_awaited(connection), inputs)
        # PostgreSQL shows each statement the latest data, which may have changed meanwhile.
        if chair_view.queue_inputs(connection) != inputs:
            return queue
    with _lock:
        _kept.pop(key, None)
        _kept[key] = queue
        if len(_kept) > _MOST_QUEUES:
            del _kept[next(iter(_kept))]
    return queue
