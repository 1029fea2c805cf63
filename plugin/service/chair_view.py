"""What one chair gets to see of a venue. Pages, downloads and digests read reports only here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from ...analytics.decisions.pools import with_own_sides
from ...analytics.pages.today import Today, today_for
from ...analytics.pages.urls import ProgressUrls
from ...analytics.progress.overview_overview import Overview
from ...analytics.triage.ranking import rank
from ...core.db.key_value import KeyValueTable
from ...core.db.venues import cached_submissions, load_submissions
from ...core.db.venues_venues import load_setup, stored_config, venue_names
from ...core.permissions import Chair, ChairRole, Rights, Viewer
from ...core.permissions_pseudonyms import Pseudonyms
from ...core.records import Audience
from ...core.report import Flag, QueueEntry, Report
from .stored_reports import REPORTS, ReportView, cached_reports_for, entries_for, reports_for
from .stored_reports_handling import HANDLED, Handled, keys_of, mark_on
from .stored_reports_redaction import redacted, without_unknown_people

ROSTER = KeyValueTable("chair", Chair)
"""By the chair's id."""
_REPORTS_AT_ONCE = 200


def venues_of(connection: Connection, chair_id: str) -> dict[str, Chair]:
    return ROSTER.by_venue(connection, venue_names(connection), chair_id)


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
        handled = HANDLED.all(connection, self.venue)

        def open_only(entry: QueueEntry) -> QueueEntry:
            id = entry.submission_id
            marks = {flag: mark for flag in entry.flags if (mark := mark_on(flag, id, handled))}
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
        marks = HANDLED.some(
            connection, self.venue, (key for f in report.flags for key in keys_of(id, f))
        )
        return {flag: mark for flag in report.flags if (mark := mark_on(flag, id, marks))}

    def set_handled(
        self, connection: Connection, report: Report, flag: Flag, is_handled: bool
    ) -> None:
        keys = keys_of(report.paper.id, flag)
        if is_handled:
            whole = REPORTS.get(connection, self.venue, report.paper.id)
            seen_as = self.viewer if whole and whole.mentions else None
            name = self.chair.name or self.chair.email
            audience = self.audiences(connection, [report.paper.id])[report.paper.id]
            mark = Handled(flag.evidence, name, datetime.now(UTC), seen_as, audience)
            HANDLED.put(connection, self.venue, mark, keys[0])
        else:
            marks = HANDLED.some(connection, self.venue, keys).items()
            own = [key for key, mark in marks if mark.evidence == flag.evidence]
            HANDLED.remove(connection, self.venue, own)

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
