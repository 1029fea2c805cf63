"""Checks and stores the notes and edits that arrive by webhook."""

import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import lru_cache

from ...core.db.database import Store
from ...core.db.jobs import JobKind, mark
from ...core.db.venues import is_stored, save_venue, stored_config, venue_names
from ...core.identifiers import Pseudonyms
from . import event_log
from .names import CONNECTED
from .notes.events import Delivery, Event, Scrubber, to_event
from .notes.note import MalformedNoteError


@dataclass(slots=True)
class ScrubbedDelivery:
    """A delivery that has been checked and scrubbed."""

    events: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    to_poll: set[str] = field(default_factory=set)

    def add(self, other: "ScrubbedDelivery") -> None:
        for venue, events in other.events.items():
            self.events[venue] += events
        self.to_poll |= other.to_poll


class Inbox:
    """Stores the webhook's deliveries. Those that arrive together share one commit."""

    def __init__(self, store: Store, pseudonyms: Pseudonyms) -> None:
        self._store, self._pseudonyms = store, pseudonyms
        self._joining, self._writing = threading.Lock(), threading.Lock()
        self._next: tuple[ScrubbedDelivery, Future[None]] | None = None
        self._scrubber = lru_cache(maxsize=64)(self._load_scrubber)

    def prepare(self, delivery: Delivery, senders_venue: str | None) -> ScrubbedDelivery:
        """Check and scrub a delivery. Raises MalformedNoteError if any part of it is bad."""
        checked = ScrubbedDelivery()
        for named, items in delivery.items.items():
            if (venue := named or senders_venue) is None:
                raise MalformedNoteError("no domain or invitation tells its venue")
            scrubber = self._scrubber(venue, int(time.monotonic()))
            checked.events[venue] += filter(None, (to_event(item, scrubber) for item in items))
        # One poll answers any number of hints. Without a connection there is nothing to ask.
        for named in delivery.hinted:
            with self._store.reading() as connection:
                venues = [one] if (one := named or senders_venue) else venue_names(connection)
                checked.to_poll |= CONNECTED.by_venue(connection, venues).keys()
        return checked

    def save(self, checked: ScrubbedDelivery) -> None:
        """Store a delivery, and return once it is committed."""
        with self._joining:
            is_first = self._next is None
            shared, committed = self._next = self._next or (ScrubbedDelivery(), Future())
            shared.add(checked)
        if is_first:
            with self._writing:
                with self._joining:
                    self._next = None
                try:
                    self._write(shared)
                    committed.set_result(None)
                except Exception as error:
                    committed.set_exception(error)
        committed.result()

    def _load_scrubber(self, venue: str, _second: int) -> Scrubber:
        """Load the venue's scrubber. `_second` makes the cached one expire after a second."""
        with self._store.reading() as connection:
            config, names = stored_config(connection, venue), CONNECTED.get(connection, venue)
        return Scrubber.of(self._pseudonyms, config, names)

    def _write(self, checked: ScrubbedDelivery) -> None:
        with self._store.writing() as connection:
            for venue in sorted(checked.events):
                if not is_stored(connection, venue):
                    save_venue(connection, venue)
                event_log.save_events(connection, venue, checked.events[venue])
            for venue in sorted(checked.to_poll):
                mark(connection, venue, JobKind.POLL)
