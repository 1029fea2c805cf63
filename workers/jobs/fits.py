"""When a venue's fit and its analysis are renewed. A new fit shifts every report, so it is rare."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from ...core.codec import digest, encode
from ...core.config import DigestConfig
from ...core.records import Status
from ...core.reports import QueueEntry
from ...core.store.records import count_ever_stored, count_versions
from ...core.store.shelves import DerivedShelf
from ...core.store.venues import load_setup
from ...core.venue import Dossier
from ...plugin.chairs.stored_analyses import ANALYSED
from ...plugin.chairs.stored_reports import ENTRIES

_GROWTH = 1.25
# These tell only the phase, so it is enough to look again each time that they have doubled.
PHASE_KINDS = ("comment", "meta_review")
_SLOW_GROWTH = 2
_DECIDED_SHARE = 0.9


@dataclass(frozen=True, slots=True, kw_only=True)
class FitStamp:
    """What the stored fit was made from."""

    at: datetime
    models: str
    setup: str
    counts: dict[str, int]
    versions: int
    unreleased: frozenset[str] = frozenset()
    """The submissions whose decisions area chairs could not read."""
    next_deadline: datetime | None = None
    """Once it has passed, the phase may have changed and more is overdue."""

    def misses_a_release(self, dossiers: Iterable[Dossier]) -> bool:
        """A release adds no record, yet it ends the rebuttal and moves area chairs' line."""
        return any(d.id in self.unreleased and not d.has_unreleased_decision for d in dossiers)

    def is_outgrown(self, connection: Connection, venue: str) -> bool:
        """A quarter more submissions, reviews or decisions, or the first of a kind."""
        counts = count_ever_stored(connection, venue, PHASE_KINDS)
        return any(
            count > (_SLOW_GROWTH if kind in PHASE_KINDS else _GROWTH) * self.counts.get(kind, 0)
            for kind, count in counts.items()
        )

    def is_behind(self, connection: Connection, venue: str) -> bool:
        return self.versions != count_versions(connection, venue)


FIT_STAMP = DerivedShelf("fit_stamp", FitStamp)


def setup_digest(connection: Connection, venue: str) -> str:
    """Changes with whatever a source or a chair can say that bears on the reports."""
    facts, config = load_setup(connection, venue)
    return digest(encode(facts) + encode(config.model_copy(update={"digest": DigestConfig()})))


def has_new_decisions(connection: Connection, venue: str) -> bool:
    """The decisions are in, and the stored analysis was made from other outcomes."""
    if not count_decisions(connection, venue):
        return False
    entries = ENTRIES.all(connection, venue)
    reviewed = (e for e in entries.values() if e.reviews and e.status is Status.ACTIVE)
    decided = [entry.accepted is not None for entry in reviewed]
    if not any(decided) or sum(decided) < _DECIDED_SHARE * len(decided):
        return False
    analysed = ANALYSED.get(connection, venue)
    return analysed is None or analysed.outcomes != outcomes_digest(connection, venue, entries)


def outcomes_digest(connection: Connection, venue: str, entries: Mapping[str, QueueEntry]) -> str:
    """Changes with a decision's label, a status or a rating, and when earlier scores arrive."""
    outcomes = [(id, e.status, e.decision, e.accepted, e.ratings) for id, e in entries.items()]
    return digest(repr((sorted(outcomes), count_ever_stored(connection, venue))))


def count_decisions(connection: Connection, venue: str) -> int:
    return count_ever_stored(connection, venue)["decision"]
