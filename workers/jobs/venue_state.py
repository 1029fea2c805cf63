"""When a venue's fit is renewed. A new fit shifts every report, so it is rare."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from ...core.codec import digest, encode
from ...core.config import DigestConfig
from ...core.db.key_value import DerivedTable, KeyValueTable
from ...core.db.venues import cached_submissions, count_ever_stored, count_versions
from ...core.db.venues_venues import load_setup
from ...core.permissions import ChairRole, Viewer
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.venue import Paper
from ...plugin.service.chair_view import ROSTER
from ...plugin.service.stored_reports import ALL_CHAIRS

_GROWTH = 1.25
# These tell only the phase, so it is enough to look again each time that they have doubled.
PHASE_KINDS = ("comment", "meta_review")
_SLOW_GROWTH = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class FitInputs:
    """What the stored fit was made from."""

    at: datetime
    models: str
    setup: str
    counts: dict[str, int]
    versions: int
    unreleased: frozenset[str] = frozenset()
    """The submissions whose decisions area chairs could not read."""
    released: frozenset[str] = frozenset()
    next_deadline: datetime | None = None
    """Once it has passed, the phase may have changed and more is overdue."""
    left_out: dict[str, frozenset[str]] = field(default_factory=dict)
    """What `left_out_by_chair` gave."""

    def misses_a_release(self, papers: Iterable[Paper]) -> bool:
        """Tell whether a decision has been released, or hidden again, since the fit.

        Neither adds a record, yet both change the phase and the line that area chairs see.
        """
        return any(
            d.id in (self.released if d.has_unreleased_decision else self.unreleased)
            for d in papers
        )

    def is_outgrown(self, connection: Connection, venue: str) -> bool:
        """A quarter more submissions, reviews or decisions, or the first of a kind."""
        counts = count_ever_stored(connection, venue, PHASE_KINDS)
        return any(
            count > (_SLOW_GROWTH if kind in PHASE_KINDS else _GROWTH) * self.counts.get(kind, 0)
            for kind, count in counts.items()
        )

    def is_behind(self, connection: Connection, venue: str) -> bool:
        return self.versions != count_versions(connection, venue)


FIT_INPUTS = DerivedTable("fit_stamp", FitInputs)
FORUM_READERS = KeyValueTable("forum_readers", frozenset[str])
"""The pseudonyms of those in OpenReview's group of program chairs."""


def left_out_by_chair(
    connection: Connection, venue: str, pseudonyms: Pseudonyms
) -> dict[str, frozenset[str]]:
    """Find the submissions that each chair's venue-wide figures must leave out, by chair id.

    Chairs for whom there are none are missing. `ALL_CHAIRS` is always there, with everybody's.
    """
    submissions = cached_submissions(connection, venue).values()
    chairs = list(ROSTER.all(connection, venue).values())
    # Program chairs read the forum notes whether or not the roster lists them.
    readers = FORUM_READERS.get(connection, venue) or frozenset()
    viewers = {chair.id: Viewer.of(chair, pseudonyms) for chair in chairs}
    viewers[ALL_CHAIRS] = Viewer(role=ChairRole.PROGRAM_CHAIR, pseudonyms=readers)
    found = {id: viewer.left_out_of_figures(submissions) for id, viewer in viewers.items()}
    everybodys = frozenset[str]().union(*found.values())
    return {id: own for id, own in found.items() if own} | {ALL_CHAIRS: everybodys}


def misses_a_conflict(connection: Connection, venue: str, pseudonyms: Pseudonyms) -> bool:
    """Tell whether chairs' conflicts have changed since the fit, which must then be renewed."""
    fit_inputs = FIT_INPUTS.get(connection, venue)
    return fit_inputs is not None and fit_inputs.left_out != left_out_by_chair(
        connection, venue, pseudonyms
    )


def setup_digest(connection: Connection, venue: str) -> str:
    """Changes with whatever a source or a chair can say that bears on the reports."""
    facts, config = load_setup(connection, venue)
    return digest(encode(facts) + encode(config.model_copy(update={"digest": DigestConfig()})))
