"""A venue's latest end-of-cycle analyses, which workers store and the web process shows.

A program chair's analysis leaves out the submissions with which they have a conflict, and nothing
about those decides whether or when it is made. Chairs with the same conflicts share one.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, select

from ...analytics.studies.results import Analysis, Groups
from ...core.codec import digest, encode
from ...core.config import DigestConfig
from ...core.db import jobs, schema
from ...core.db.database import Store
from ...core.db.jobs import JobKind
from ...core.db.key_value import DerivedTable
from ...core.db.roster import load_roster
from ...core.db.rows import lock, save_rows
from ...core.db.venues import count_records, is_stored, load_submissions, stored_config
from ...core.identifiers import Pseudonyms, meanings_of, names_of
from ...core.permissions import Chair, ChairRole
from ...core.records import Decision
from ...core.report import QueueEntry
from .chair_view import ChairView, left_out_of_figures
from .stored_reports import WHOLE, entries_for

_DECIDED_SHARE = 0.9


@dataclass(frozen=True, slots=True, kw_only=True)
class AnalysisInputs:
    """What an analysis was made from."""

    at: datetime
    submission_ids: tuple[str, ...]
    outcomes: str = ""
    """What `outcomes_digest` gave."""


ANALYSIS = DerivedTable("analysis", Analysis)
PUBLIC_ANALYSIS = DerivedTable("public analysis", Analysis)
ANALYSED = DerivedTable("analysed", AnalysisInputs)
"""All three are stored under the `analysis_key` of their readers."""


def load_groups(connection: Connection, venue: str) -> Groups:
    """Load the groups that were uploaded, by the ids or numbers that their file gave."""
    groups: dict[str, dict[str, str]] = {}
    table = schema.submission_groups
    query = select(table.c.grouping, table.c.entry, table.c.value).filter_by(venue=venue)
    for grouping, entry, value in sorted(connection.execute(query)):
        groups.setdefault(grouping, {})[entry] = value
    return groups


def replace_groups(connection: Connection, chair_view: ChairView, groups: Groups) -> None:
    """Store these groups. The submissions hidden from the chair keep the values that they had."""
    table, venue = schema.submission_groups, chair_view.venue
    lock(connection, table, venue)
    ids = left_out_of_figures(connection, venue, chair_view.viewer)
    hidden = {
        name for one in load_submissions(connection, venue, ids).values() for name in names_of(one)
    }
    stored = load_groups(connection, venue)
    groups = {
        grouping: {
            **values,
            **{e: v for e, v in stored.get(grouping, {}).items() if hidden & meanings_of(e)},
        }
        for grouping, values in groups.items()
    }
    connection.execute(delete(table).filter_by(venue=venue))
    rows = (
        {"venue": venue, "grouping": grouping, "entry": entry, "value": value}
        for grouping, values in groups.items()
        for entry, value in values.items()
    )
    save_rows(connection, table, rows)


def analysis_key(connection: Connection, chair_view: ChairView) -> str:
    """Name the submissions that this chair's analysis leaves out. It is empty if there are none."""
    left_out = left_out_of_figures(connection, chair_view.venue, chair_view.viewer)
    return digest(repr(sorted(left_out))) if left_out else ""


def job_subject(key: str) -> str:
    """Name the job that makes one analysis. The job for the whole venue asks for all of them."""
    return f"without {key or 'any conflict'}"


def readers_by_key(
    connection: Connection, venue: str, pseudonyms: Pseudonyms
) -> dict[str, ChairView]:
    """Find one reader for each analysis that the venue's program chairs need."""
    chair_views = (
        ChairView(venue, chair, pseudonyms) for chair in load_roster(connection, venue).values()
    )
    readers = [chair_view for chair_view in chair_views if chair_view.viewer.can_view_analysis()]
    # Until the roster names a program chair, the analysis is made for one without any conflict.
    readers = readers or [
        ChairView(venue, Chair(email="", role=ChairRole.PROGRAM_CHAIR), pseudonyms)
    ]
    return {analysis_key(connection, chair_view): chair_view for chair_view in readers}


def analysis_for(
    connection: Connection, chair_view: ChairView, *, public: bool = False
) -> Analysis | None:
    """Load this chair's analysis, or None if none has been made for their present conflicts."""
    if coverage_for(connection, chair_view) is None:
        return None
    stored = PUBLIC_ANALYSIS if public else ANALYSIS
    return stored.get(connection, chair_view.venue, analysis_key(connection, chair_view))


def coverage_for(connection: Connection, chair_view: ChairView) -> AnalysisInputs | None:
    """Load what this chair's analysis was made from, if they may see all of that."""
    coverage = ANALYSED.get(connection, chair_view.venue, analysis_key(connection, chair_view))
    if coverage is None or not chair_view.viewer.can_view_analysis():
        return None
    # A submission that has been deleted since is still in the figures, so its conflicts count.
    gone = set(coverage.submission_ids) - chair_view.visible(connection)
    deleted = load_submissions(connection, chair_view.venue, gone, with_deleted=True)
    return coverage if gone <= chair_view.viewer.visible(deleted.values()) else None


def is_outdated(connection: Connection, chair_view: ChairView) -> bool:
    """Tell whether this chair's analysis is missing, or was made from other outcomes or code."""
    coverage = coverage_for(connection, chair_view)
    return (
        coverage is None
        or coverage.outcomes != outcomes_digest(connection, chair_view)
        or not ANALYSED.is_current(
            connection, chair_view.venue, analysis_key(connection, chair_view)
        )
    )


def outcomes_digest(connection: Connection, chair_view: ChairView) -> str:
    """Digest the settings, the groups, and how each submission that this chair may see stands."""
    outcomes = [
        (id, e.track, e.status, e.decision, e.accepted, e.ratings, e.ratings_before, e.area_chair)
        for id, e in sorted(_entries(connection, chair_view).items())
    ]
    config = stored_config(connection, chair_view.venue).model_copy(
        update={"digest": DigestConfig()}
    )
    groups = load_groups(connection, chair_view.venue)
    return digest(encode(config) + repr((outcomes, groups)).encode())


def mark_outdated_analyses(store: Store, venue: str, pseudonyms: Pseudonyms) -> None:
    """Ask for each analysis that is missing or outdated, once its decisions are nearly all in."""
    with store.reading() as connection:
        # Wait for the end of a burst of changes, or the analysis would be made again and again.
        is_fitting = jobs.is_pending(connection, venue, JobKind.FIT)
        is_busy = is_fitting or jobs.is_due(connection, JobKind.REPORT, venue)
        if is_busy or not count_records(connection, Decision, venue):
            return
        due = [
            job_subject(key)
            for key, chair_view in readers_by_key(connection, venue, pseudonyms).items()
            if _are_decisions_in(connection, chair_view) and is_outdated(connection, chair_view)
        ]
    if due:
        with store.writing() as connection:
            # The venue may have been purged in the meantime.
            if is_stored(connection, venue):
                jobs.mark(connection, venue, JobKind.ANALYZE, due)


def _are_decisions_in(connection: Connection, chair_view: ChairView) -> bool:
    entries = _entries(connection, chair_view).values()
    decided = [entry.accepted is not None for entry in entries if entry.reviews and entry.is_active]
    return any(decided) and sum(decided) >= _DECIDED_SHARE * len(decided)


def _entries(connection: Connection, chair_view: ChairView) -> dict[str, QueueEntry]:
    """Load the entries that this chair may see. Don't read the line or the flags from them."""
    views = dict.fromkeys(chair_view.visible(connection), WHOLE)
    return entries_for(connection, chair_view.venue, views, with_reviews=True)
