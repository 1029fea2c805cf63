"""Program chairs' own calls. They decide nothing until a chair uploads them to the platform.

No other chair learns of them, since a call is a decision that has not been released.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from ....core.codec import digest
from ....core.config import VenueConfig
from ....core.records import Status
from ....core.reports import QueueEntry
from ....core.store.shelves import Shelf
from ...inputs.decisions import Outcome
from ..desk import Desk
from ..editing import Entered, put_unless_changed

_MOST_LABELS_FOUND = 8
_DEFAULT_LABELS = {"Accept": True, "Reject": False}


@dataclass(frozen=True, slots=True, kw_only=True)
class Call(Entered):
    label: str = ""
    """Empty where there is no call, or it was taken back."""
    accepts: bool | None = None
    comment: str = ""
    """It goes to the platform with the decision."""
    in_bulk: bool = False
    """It was made for a whole list at once, so another such call may replace it."""


_CALLS = Shelf("call", Call)
"""By submission id."""
_NO_CALL = Call()


@dataclass(frozen=True, slots=True)
class Tally:
    accepted: int
    rejected: int
    open: int


class Calls:
    """Those on the submissions in one program chair's queue, and on no other."""

    def __init__(
        self, connection: Connection, desk: Desk, queue: Sequence[QueueEntry], config: VenueConfig
    ) -> None:
        stored = _CALLS.all(connection, desk.venue)
        self.entries = [entry for entry in queue if entry.status is Status.ACTIVE]
        ids = (entry.submission_id for entry in self.entries)
        self._calls = {id: stored[id] for id in ids if id in stored}
        self.labels = _labels(config, self.entries, self._calls.values())
        """Those on offer, each with whether it accepts."""

    def on(self, entry: QueueEntry) -> Call:
        return self._calls.get(entry.submission_id, _NO_CALL)

    def tally(self, entries: Iterable[QueueEntry]) -> Tally:
        """A call stands in for the platform's decision, as it would after an upload."""
        outcomes = Counter(c.accepts if (c := self.on(e)).label else e.accepted for e in entries)
        return Tally(outcomes[True], outcomes[False], outcomes[None])

    def open_to_bulk(self, entries: Iterable[QueueEntry]) -> dict[str, Call]:
        """The calls of those that have neither a decision nor a call of their own."""
        calls = {e.submission_id: self.on(e) for e in entries if e.accepted is None}
        return {id: call for id, call in calls.items() if call.in_bulk or not call.label}


def version_of(calls: dict[str, Call]) -> str:
    return digest(repr(sorted((id, call.label) for id, call in calls.items())))[:16]


def make_call(connection: Connection, desk: Desk, id: str, call: Call, seen: str) -> Call | None:
    """Returns another chair's call if that came first, and then saves nothing."""
    return put_unless_changed(_CALLS, connection, desk.venue, id, call.signed(desk.chair), seen)


def call_in_bulk(
    connection: Connection, desk: Desk, seen: dict[str, Call], label: str, accepts: bool | None
) -> bool:
    """All or none. False if any of the calls has changed since it was `seen`."""
    if _CALLS.lock(connection, desk.venue, seen, _NO_CALL) != seen:
        return False
    call = Call(label=label, accepts=accepts, in_bulk=bool(label)).signed(desk.chair)
    calls = {id: replace(call, comment=old.comment) for id, old in seen.items()}
    _CALLS.put_many(connection, desk.venue, calls)
    return True


def _labels(
    config: VenueConfig, entries: Sequence[QueueEntry], calls: Iterable[Call]
) -> dict[str, bool | None]:
    """The venue's own: from its file, from its decisions so far, and from earlier calls."""
    outcomes = {label: Outcome(meaning) for label, meaning in config.decisions.items()}
    labels = {label: o.accepted for label, o in outcomes.items() if o.status is Status.ACTIVE}
    found = Counter((e.decision, e.accepted) for e in entries if e.accepted is not None)
    commonest = sorted(found, key=lambda pair: (-found[pair], pair))[:_MOST_LABELS_FOUND]
    for label, accepts in sorted(commonest):
        labels.setdefault(label, accepts)
    missing = {label: one for label, one in _DEFAULT_LABELS.items() if one not in labels.values()}
    called = {call.label: call.accepts for call in calls}
    for label in sorted(called.keys() | missing.keys()):
        labels.setdefault(label, (called | missing)[label])
    order = [True, None, False]
    return {
        name: labels[name] for name in sorted(labels, key=lambda n: order.index(labels[n])) if name
    }
