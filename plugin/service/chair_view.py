"""What one chair may see of a venue. Pages, downloads and digests read reports only here."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from types import SimpleNamespace

from sqlalchemy import Connection

from ...analytics.decisions.pools import with_own_sides
from ...analytics.pages.today import Today, today_for
from ...analytics.pages.urls import ProgressUrls
from ...analytics.progress.overview import Overview
from ...analytics.studies.results import Analysis
from ...analytics.triage.ranking import rank
from ...core.codec import digest, encode
from ...core.config import DigestConfig
from ...core.db import jobs
from ...core.db.database import Store
from ...core.db.jobs import JobKind
from ...core.db.key_value import DerivedTable
from ...core.db.roster import load_chair, load_roster
from ...core.db.venues import (
    cached_submissions,
    count_records,
    is_stored,
    load_setup,
    load_submissions,
    stored_config,
)
from ...core.permissions import Chair, ChairRole, Pseudonyms, Rights, Viewer
from ...core.records import Audience, Decision
from ...core.report import Flag, QueueEntry, Report
from .handled import Handled, flag_key, load_marks, remove_marks, save_mark
from .stored_reports import (
    ENTRIES,
    REPORTS,
    WHOLE,
    ReportView,
    cached_reports_for,
    entries_for,
    redacted,
    reports_for,
    without_unknown_people,
)

# What one chair gets to see of a venue. Pages, downloads and digests read reports only here.

ROSTER = SimpleNamespace(all=load_roster, get=load_chair)
_REPORTS_AT_ONCE = 200


def venue_title(connection: Connection, venue: str) -> str:
    facts, config = load_setup(connection, venue)
    return config.name or facts.name or venue


class ChairView:
    """Nobody sees a submission of which only replies have arrived: its authors are unknown."""

    def __init__(self, venue: str, chair: Chair, pseudonyms: Pseudonyms) -> None:
        self.venue, self.chair = venue, chair
        self.viewer = Viewer.of(chair, pseudonyms)
        self._figures_for: str | None = None

    def visible(self, connection: Connection) -> set[str]:
        return set(self.audiences(connection))

    def queue(self, connection: Connection) -> list[QueueEntry]:
        """Most urgent first, without the flags that were handled."""
        return self.queue_and_awaited(connection)[0]

    def queue_and_awaited(self, connection: Connection) -> tuple[list[QueueEntry], set[str]]:
        """The queue, and the ids of this chair's submissions whose report is still to come."""
        audiences = self.audiences(connection)
        entries = entries_for(connection, self.venue, self._views(connection, audiences))
        # Few entries point to another submission, and only those need their whole report.
        pointing = {id: audiences[id] for id, entry in entries.items() if entry.mentions}
        entries = {id: entry for id, entry in entries.items() if id not in pointing}
        reports = cached_reports_for(connection, self.venue, self._views(connection, pointing))
        entries |= {id: r.entry() for id, r in self._cut(connection, reports, pointing).items()}
        if not self.viewer.can_view_whole_venue():
            entries = {id: _as_known_to(entry, audiences[id]) for id, entry in entries.items()}
        handled = load_marks(connection, self.venue)

        def open_only(entry: QueueEntry) -> QueueEntry:
            id = entry.submission_id
            marks = {
                flag: mark for flag in entry.flags if (mark := handled.get(flag_key(id, flag)))
            }
            if not marks:
                return entry
            flags = tuple(flag for flag in entry.flags if flag not in marks)
            below = tuple(flag for flag, mark in marks.items() if mark.is_from_below(audiences[id]))
            return replace(entry, flags=flags, handled_below=below)

        ranked = rank(open_only(entry) if entry.flags else entry for entry in entries.values())
        if self.viewer.can_view_whole_venue():
            ranked = with_own_sides(ranked, stored_config(connection, self.venue))
        return ranked, audiences.keys() - entries.keys()

    def role_among(self, entries: Iterable[QueueEntry]) -> ChairRole:
        """The platform may make a senior area chair of one whom the roster calls an area chair."""
        if self.chair.role is not ChairRole.AREA_CHAIR:
            return self.chair.role
        seniors = (one.id for entry in entries for one in entry.workflow.senior_area_chairs)
        is_senior = not self.viewer.pseudonyms.isdisjoint(seniors)
        return ChairRole.SENIOR_AREA_CHAIR if is_senior else ChairRole.AREA_CHAIR

    def today(self, queue: Sequence[QueueEntry], places: ProgressUrls, awaited: int = 0) -> Today:
        overview = Overview(queue, datetime.now(UTC), awaited)
        return today_for(overview, places, self.role_among(queue), self.viewer.pseudonyms)

    def report(self, connection: Connection, submission_id: str) -> Report | None:
        """None alike for a submission that doesn't exist and one that this chair may not see."""
        audiences = self.audiences(connection, [submission_id])
        return self._reports(connection, audiences).get(submission_id)

    def reports(self, connection: Connection, ids: list[str] | None = None) -> Iterator[Report]:
        """All that this chair may see, by id. A large venue's would not fit in memory at once."""
        audiences = sorted(self.audiences(connection, ids).items())
        for start in range(0, len(audiences), _REPORTS_AT_ONCE):
            some = self._reports(connection, dict(audiences[start : start + _REPORTS_AT_ONCE]))
            yield from (some[id] for id in sorted(some))

    def rights_on(self, connection: Connection, submission_id: str) -> Rights:
        """A submission that doesn't exist gives no rights."""
        submission = load_submissions(connection, self.venue, [submission_id]).get(submission_id)
        return self.viewer.rights_on(submission) if submission else Rights()

    def handled(self, connection: Connection, report: Report) -> dict[Flag, Handled]:
        id = report.paper.id
        marks = load_marks(connection, self.venue, id)
        return {flag: mark for flag in report.flags if (mark := marks.get(flag_key(id, flag)))}

    def set_handled(
        self, connection: Connection, report: Report, flag: Flag, is_handled: bool
    ) -> None:
        key = flag_key(report.paper.id, flag)
        if is_handled:
            whole = REPORTS.get(connection, self.venue, report.paper.id)
            seen_as = self.viewer if whole and whole.mentions else None
            name = self.chair.name or self.chair.email
            audience = self.audiences(connection, [report.paper.id])[report.paper.id]
            mark = Handled(name, datetime.now(UTC), seen_as, audience)
            save_mark(connection, self.venue, key, mark)
        else:
            remove_marks(connection, self.venue, [key])

    def _reports(self, connection: Connection, audiences: dict[str, Audience]) -> dict[str, Report]:
        reports = reports_for(connection, self.venue, self._views(connection, audiences))
        return self._cut(connection, reports, audiences)

    def _views(
        self, connection: Connection, audiences: dict[str, Audience]
    ) -> dict[str, ReportView]:
        """Choose the copy of each report whose notes and venue-wide figures this chair may see."""
        if self._figures_for is None:
            submissions = cached_submissions(connection, self.venue).values()
            has_own = self.viewer.left_out_of_figures(submissions)
            self._figures_for = self.chair.id if has_own else ""
        views = {audience: ReportView(audience, self._figures_for) for audience in Audience}
        return {id: views[audience] for id, audience in audiences.items()}

    def _cut(
        self, connection: Connection, reports: dict[str, Report], audiences: dict[str, Audience]
    ) -> dict[str, Report]:
        mentioned = {id for report in reports.values() for id in report.mentions}
        others = load_submissions(connection, self.venue, mentioned)
        return {
            id: without_unknown_people(redacted(report, [self.viewer], others), audiences[id])
            for id, report in reports.items()
        }

    def audiences(
        self, connection: Connection, ids: list[str] | None = None
    ) -> dict[str, Audience]:
        """As whom this chair reads each of the submissions that they may see."""
        viewer, venue = self.viewer, self.venue
        found = (
            cached_submissions(connection, venue)
            if ids is None
            else load_submissions(connection, venue, ids)
        )
        return {id: own for id, one in found.items() if (own := viewer.rights_on(one).audience)}


def _as_known_to(entry: QueueEntry, audience: Audience) -> QueueEntry:
    return replace(entry, workflow=entry.workflow.as_known_to(audience))


@dataclass(frozen=True, slots=True, kw_only=True)
class Outstanding:
    """The counts are of the submissions that this chair may see."""

    missing: int
    """Reports that are being made for the first time."""
    outdated: int
    """Reports that lack a change which has arrived."""
    failed: int
    """Reports that workers have given up on."""
    has_unread: bool
    """Notes wait to be read. They have no count, since nobody knows yet whose they are."""
    is_stopped: bool
    """The fit to the venue has failed, as when the direction of its scale is unclear."""
    why_stopped: str
    """The cause and the cure. It may speak of decisions, so only program chairs are told."""


def outstanding_for(
    connection: Connection, chair_view: ChairView, ready: Collection[str], awaited: set[str]
) -> Outstanding:
    """`ready` and `awaited` are the ids of the chair's submissions with and without a report."""
    unread, never_read = jobs.unfinished(connection, chair_view.venue, JobKind.READ)
    unreported, never_reported = jobs.unfinished(connection, chair_view.venue, JobKind.REPORT)
    failed = (never_read | never_reported) & {*ready, *awaited}
    is_first_poll = not ready and jobs.is_pending(connection, chair_view.venue, JobKind.POLL)
    strangers = unread and unread - awaited - ENTRIES.keys(connection, chair_view.venue)
    reasons = [
        f.reason for f in jobs.failures(connection, chair_view.venue) if f.kind is JobKind.FIT
    ]
    return Outstanding(
        missing=len(awaited - failed),
        outdated=len((unread | unreported).intersection(ready) - failed),
        failed=len(failed),
        is_stopped=bool(reasons),
        why_stopped=" ".join(reasons) if chair_view.viewer.can_view_whole_venue() else "",
        has_unread=bool(strangers)
        or (is_first_poll and not ENTRIES.count(connection, chair_view.venue)),
    )


# A venue's latest end-of-cycle analyses, which workers store and the web process shows.
#
# A program chair's analysis leaves out the submissions with which they have a conflict, and nothing
# about those decides whether or when it is made. Chairs with the same conflicts share one.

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
"""All three go by `analysis_key`."""


def analysis_key(connection: Connection, chair_view: ChairView) -> str:
    """Name the submissions that this chair's analysis leaves out. It is empty if there are none."""
    submissions = cached_submissions(connection, chair_view.venue).values()
    left_out = chair_view.viewer.left_out_of_figures(submissions)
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
    """Fetch this chair's analysis, or None if none has been made for their present conflicts."""
    if coverage_for(connection, chair_view) is None:
        return None
    stored = PUBLIC_ANALYSIS if public else ANALYSIS
    return stored.get(connection, chair_view.venue, analysis_key(connection, chair_view))


def coverage_for(connection: Connection, chair_view: ChairView) -> AnalysisInputs | None:
    """Fetch what this chair's analysis was made from, if they may see all of that."""
    coverage = ANALYSED.get(connection, chair_view.venue, analysis_key(connection, chair_view))
    if coverage is None or not chair_view.viewer.can_view_analysis():
        return None
    # One that was deleted since is still in the figures, and is hidden from whom it was before.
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
    """Digest the venue's settings, and how each submission that this chair may see stands."""
    outcomes = [
        (id, e.track, e.status, e.decision, e.accepted, e.ratings, e.ratings_before)
        for id, e in sorted(_entries(connection, chair_view).items())
    ]
    config = stored_config(connection, chair_view.venue).model_copy(
        update={"digest": DigestConfig()}
    )
    return digest(encode(config) + repr(outcomes).encode())


def mark_outdated_analyses(store: Store, venue: str, pseudonyms: Pseudonyms) -> None:
    """Ask for each analysis that is missing or outdated, once its decisions are nearly all in."""
    with store.reading() as connection:
        # This waits for the end of a burst of changes, or it would be done again and again.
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
    """Fetch the rows of what this chair may see. Only each one's own facts are read from them."""
    return entries_for(
        connection, chair_view.venue, dict.fromkeys(chair_view.visible(connection), WHOLE)
    )
