"""A venue's latest end-of-cycle analyses, which workers store and the web process shows.

A program chair's analysis leaves out the submissions with which they have a conflict, and nothing
about those decides whether or when it is made. Chairs with the same conflicts share one.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection, delete, select

from ...analytics.studies.results import Analysis, Groups
from ...core.codec import digest, encode
from ...core.config import DigestConfig
from ...core.db import jobs, schema
from ...core.db.accounts import load_roster
from ...core.db.database import Store
from ...core.db.jobs import JobKind
from ...core.db.key_value import DerivedTable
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
    """What `ChairAnalysis.outcomes_digest` gave."""


ANALYSIS = DerivedTable("analysis", Analysis)
PUBLIC_ANALYSIS = DerivedTable("public analysis", Analysis)
ANALYSED = DerivedTable("analysed", AnalysisInputs)
"""All three are stored under `ChairAnalysis.key`."""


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


class ChairAnalysis:
    """The analysis that one program chair reads, as the store has it in one transaction."""

    def __init__(self, connection: Connection, chair_view: ChairView) -> None:
        self._connection, self._venue, self.chair_view = connection, chair_view.venue, chair_view
        left_out = left_out_of_figures(connection, self._venue, chair_view.viewer)
        self.key = digest(repr(sorted(left_out))) if left_out else ""
        """Names the submissions that it leaves out. It is empty if there are none."""
        self.job_subject = f"without {self.key or 'any conflict'}"
        """Names the job that makes it. The job for the whole venue asks for every analysis."""

    @cached_property
    def inputs(self) -> AnalysisInputs | None:
        """What it was made from. None if it is missing, or the chair may not see all of that."""
        inputs, viewer = (
            ANALYSED.get(self._connection, self._venue, self.key),
            self.chair_view.viewer,
        )
        if inputs is None or not viewer.can_view_analysis():
            return None
        # A submission that has been deleted since is still in the figures, so its conflicts count.
        gone = set(inputs.submission_ids) - self.submission_ids
        deleted = load_submissions(self._connection, self._venue, gone, with_deleted=True)
        return inputs if gone <= viewer.visible(deleted.values()) else None

    @cached_property
    def submission_ids(self) -> set[str]:
        """The submissions that it would cover if it were made now."""
        return self.chair_view.visible(self._connection)

    def load(self, *, public: bool = False) -> Analysis | None:
        stored = PUBLIC_ANALYSIS if public else ANALYSIS
        return stored.get(self._connection, self._venue, self.key) if self.inputs else None

    def is_outdated(self) -> bool:
        """Tell whether it is missing, or was made from other outcomes or by other code."""
        return (
            self.inputs is None
            or self.inputs.outcomes != self.outcomes_digest()
            or not ANALYSED.is_current(self._connection, self._venue, self.key)
        )

    def outcomes_digest(self) -> str:
        """Digest the settings, the groups, and how each of its submissions stands."""
        outcomes = [
            (
                id,
                e.track,
                e.status,
                e.decision,
                e.accepted,
                e.ratings,
                e.ratings_before,
                e.area_chair,
            )
            for id, e in sorted(self._entries.items())
        ]
        config = stored_config(self._connection, self._venue)
        settings = encode(config.model_copy(update={"digest": DigestConfig()}))
        groups = load_groups(self._connection, self._venue)
        return digest(settings + repr((outcomes, groups)).encode())

    def are_decisions_in(self) -> bool:
        reviewed = (entry for entry in self._entries.values() if entry.reviews and entry.is_active)
        decided = [entry.accepted is not None for entry in reviewed]
        return any(decided) and sum(decided) >= _DECIDED_SHARE * len(decided)

    @cached_property
    def _entries(self) -> dict[str, QueueEntry]:
        """Its submissions' entries. Don't use their line or flags, which count hidden ones."""
        views = dict.fromkeys(self.submission_ids, WHOLE)
        return entries_for(self._connection, self._venue, views)


def needed_analyses(
    connection: Connection, venue: str, pseudonyms: Pseudonyms
) -> dict[str, ChairAnalysis]:
    """Return each different analysis that the venue's program chairs need, by its job's subject."""
    views = (ChairView(venue, one, pseudonyms) for one in load_roster(connection, venue).values())
    readers = [chair_view for chair_view in views if chair_view.viewer.can_view_analysis()]
    # Until the roster names a program chair, the analysis is made for one without any conflict.
    anyone = ChairView(venue, Chair(email="", role=ChairRole.PROGRAM_CHAIR), pseudonyms)
    analyses = (ChairAnalysis(connection, chair_view) for chair_view in readers or [anyone])
    return {analysis.job_subject: analysis for analysis in analyses}


def mark_outdated_analyses(store: Store, venue: str, pseudonyms: Pseudonyms) -> None:
    """Ask for each analysis that is missing or outdated, once its decisions are nearly all in."""
    with store.reading() as connection:
        # Wait for the end of a burst of changes, or the analysis would be made again and again.
        is_fitting = jobs.is_pending(connection, venue, JobKind.FIT)
        is_busy = is_fitting or jobs.is_due(connection, JobKind.REPORT, venue)
        if is_busy or not count_records(connection, Decision, venue):
            return
        needed = needed_analyses(connection, venue, pseudonyms)
        due = [
            name
            for name, one in needed.items()
            # One that is being made would be made twice. Its job looks again when it ends.
            if not jobs.is_pending(connection, venue, JobKind.ANALYZE, name)
            and one.are_decisions_in()
            and one.is_outdated()
        ]
    if due:
        with store.writing() as connection:
            # The venue may have been purged in the meantime.
            if is_stored(connection, venue):
                jobs.mark(connection, venue, JobKind.ANALYZE, due)
