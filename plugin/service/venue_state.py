"""What jobs know of a venue: when to fit it again, its area chairs, and what could not be read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection

from ...core.assembly import area_chairs_of, with_chair_roles
from ...core.codec import digest, encode
from ...core.config import DigestConfig
from ...core.db import jobs
from ...core.db.accounts import load_roster
from ...core.db.database import Store
from ...core.db.jobs import Claim, JobKind
from ...core.db.key_value import DerivedTable, KeyValueTable
from ...core.db.venues import count_ever_stored, count_versions, is_stored, load_setup, lock_config
from ...core.identifiers import Pseudonyms, names_of
from ...core.permissions import Chair, ChairRole, Viewer
from ...core.records import Person, Submission
from ...core.report import Report
from ...core.venue import Paper, Venue
from .chair_view import left_out_of_figures
from .stored_reports import ALL_CHAIRS

# A new fit shifts every report, so a venue must grow this much to get one early.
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
    """By chair id, the submissions that their venue-wide figures leave out."""

    def misses_a_release(self, papers: Iterable[Paper]) -> bool:
        """Tell whether a decision has been released, or hidden again, since the fit.

        Neither adds a record, yet both change the phase and the line that area chairs see.
        """
        return any(
            d.id in (self.released if d.has_unreleased_decision else self.unreleased)
            for d in papers
        )

    def is_outgrown(self, connection: Connection, venue: str) -> bool:
        """Tell whether submissions, reviews or decisions have grown by a quarter since the fit."""
        counts = count_ever_stored(connection, venue, PHASE_KINDS)
        return any(
            count > (_SLOW_GROWTH if kind in PHASE_KINDS else _GROWTH) * self.counts.get(kind, 0)
            for kind, count in counts.items()
        )

    def is_behind(self, connection: Connection, venue: str) -> bool:
        """Tell whether anything has been stored since the fit."""
        return self.versions != count_versions(connection, venue)


FIT_INPUTS = DerivedTable("fit_stamp", FitInputs)
FORUM_READERS = KeyValueTable("forum_readers", frozenset[str])
"""The pseudonyms of those in OpenReview's group of program chairs."""


def ask_for_fit(store: Store, venue: str) -> None:
    with store.writing() as connection:
        # The venue may have been purged in the meantime.
        if is_stored(connection, venue):
            jobs.mark(connection, venue, JobKind.FIT)


def lock_venue(connection: Connection, claim: Claim) -> bool:
    """Make other workers' venue-wide changes wait for this transaction.

    Return False if the claim has been taken back, in which case nothing may be stored.
    """
    if not jobs.held(connection, claim):
        return False
    lock_config(connection, claim.venue)
    return bool(jobs.held(connection, claim))


def left_out_by_chair(
    connection: Connection, venue: str, pseudonyms: Pseudonyms
) -> dict[str, frozenset[str]]:
    """Find the submissions that each chair's venue-wide figures must leave out, by chair id.

    Chairs for whom there are none are missing. `ALL_CHAIRS` is always there, with everybody's.
    """
    chairs = list(load_roster(connection, venue).values())
    # Program chairs read the forum notes whether or not the roster lists them.
    readers = FORUM_READERS.get(connection, venue) or frozenset()
    viewers = {chair.id: Viewer.of(chair, pseudonyms) for chair in chairs}
    viewers[ALL_CHAIRS] = Viewer(role=ChairRole.PROGRAM_CHAIR, pseudonyms=readers)
    found = {id: left_out_of_figures(connection, venue, viewer) for id, viewer in viewers.items()}
    everybodys = frozenset[str]().union(*found.values())
    return {id: own for id, own in found.items() if own} | {ALL_CHAIRS: everybodys}


def misses_a_conflict(connection: Connection, venue: str, pseudonyms: Pseudonyms) -> bool:
    """Tell whether chairs' conflicts have changed since the fit, which must then be renewed."""
    fit_inputs = FIT_INPUTS.get(connection, venue)
    return fit_inputs is not None and fit_inputs.left_out != left_out_by_chair(
        connection, venue, pseudonyms
    )


def setup_digest(connection: Connection, venue: str) -> str:
    """Return a digest of the venue's facts and of the settings that bear on its reports."""
    facts, config = load_setup(connection, venue)
    return digest(encode(facts) + encode(config.model_copy(update={"digest": DigestConfig()})))


class RosterChairs:
    """Adds the roster's area chairs to those that the platform names, for reports to show.

    Access never goes by this. `ChairView` reads the roster itself, on every request.
    """

    def __init__(self, roster: Iterable[Chair], pseudonyms: Pseudonyms) -> None:
        self._by_pseudonym: dict[str, Chair] = {}
        self._listing: dict[str, list[tuple[str, Viewer]]] = defaultdict(list)
        """By the name of a submission, or the pseudonym of an overseen area chair."""
        for chair in sorted(roster, key=lambda chair: chair.email):
            viewer = Viewer.of(chair, pseudonyms)
            self._by_pseudonym |= dict.fromkeys(viewer.pseudonyms, chair)
            if chair.role is not ChairRole.PROGRAM_CHAIR:
                for name in (*viewer.submissions, *viewer.area_chairs):
                    self._listing[name].append(
                        (pseudonyms(chair.profile_id or chair.email), viewer)
                    )

    def applied_to(self, venue: Venue) -> Venue:
        staffed = (replace(d, submission=self.staffed(d.submission)) for d in venue.papers)
        return replace(venue, papers=tuple(staffed))

    def staffed(self, submission: Submission) -> Submission:
        area_chairs = list(area_chairs_of(submission))
        seniors = list(submission.senior_area_chairs)
        for name in sorted((*names_of(submission), *submission.area_chairs)):
            for id, viewer in self._listing.get(name, ()):
                is_area_chair = not viewer.pseudonyms.isdisjoint(area_chairs)
                if is_area_chair or not viewer.can_view_submission(submission):
                    continue
                as_senior = viewer.pseudonyms.intersection(seniors)
                if viewer.role is ChairRole.AREA_CHAIR:
                    area_chairs.append(min(as_senior, default=id))
                elif not as_senior:
                    seniors.append(id)
        staffed = with_chair_roles(submission, area_chairs, seniors)
        described = {person.id: person for person in submission.chairs}
        for id in staffed.area_chairs:
            person = described.get(id, Person(id=id))
            if not person.name and (chair := self._by_pseudonym.get(id)):
                described[id] = replace(person, name=chair.name, email=chair.email)
        return replace(staffed, chairs=tuple(described.values()))


@dataclass(frozen=True, slots=True)
class Unread:
    """What could not be read in one submission's thread."""

    problems: tuple[str, ...]


UNREAD = KeyValueTable("unread", Unread)


def note_ratings_set_aside(
    connection: Connection, venue: str, ids: set[str], reports: Sequence[Report]
) -> None:
    """Record the ratings that are off the scale, for `chairside status` to list."""
    problems = {
        report.paper.id: tuple(
            f"note {thread.id}: the rating {rating:g} is off the scale {report.paper.scale}, "
            "so the review counts as unrated"
            for thread in report.paper.threads
            if (rating := thread.review.rating_set_aside) is not None
        )
        for report in reports
    }
    # Where the form declares the scale, reading the note has already named them.
    named = UNREAD.some(connection, venue, problems)
    UNREAD.remove(connection, venue, (f"{id} ratings" for id in ids))
    news = {f"{id} ratings": Unread(own) for id, own in problems.items() if own and id not in named}
    UNREAD.put_many(connection, venue, news)
