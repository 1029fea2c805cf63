"""What one chair may see of a venue. Pages, downloads and digests read reports only here.

Nothing is remembered between calls: each asks `Viewer` about the submissions as they stand, so a
new conflict holds at once, even while the stored reports lag behind.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from ...analytics.decisions.pools import with_own_sides
from ...analytics.pages.exports import review_rows
from ...analytics.pages.today import Today, today_for
from ...analytics.progress.overview import Overview
from ...analytics.progress.scorecards import panel_work_of
from ...analytics.triage.ranking import rank
from ...core.db import jobs, submission_index
from ...core.db.database import batches
from ...core.db.jobs import JobKind
from ...core.db.venues import load_records, load_setup, load_submissions, stored_config
from ...core.identifiers import Pseudonyms
from ...core.permissions import Chair, ChairRole, Disclosure, Rights, Viewer, readable_by
from ...core.records import Audience, Review, Submission
from ...core.report import Flag, FlagStatus, QueueEntry, Report
from .cases import load_steps, with_case_status
from .handled_flags import FlagKey, Handled, flag_key, load_marks, remove_marks, save_mark
from .redaction import redacted, without_unknown_people
from .revisions import RevisionRequest, load_requests, visible_requests, with_revision_status
from .stored_reports import (
    DecisionSummary,
    ReportView,
    Views,
    count_decisions,
    count_reports,
    entries_for,
    load_mentions,
    panel_work_for,
    reported_ids,
    reports_for,
    review_rows_for,
    whole_report,
)

Value = TypeVar("Value")

_REPORTS_AT_ONCE = 200
# For more submissions, it is quicker to ask the index first which of them are related to the chair.
_MOST_LOADED_WITHOUT_SEARCH = 500
# These extracts are stored with each report. They hold no name that some of their readers may not
# know: the rows name reviewers by their labels, and only program chairs have scorecards.
_STORED_EXTRACTS: dict[object, Callable[[Connection, str, Views], dict[str, Any]]] = {
    review_rows: review_rows_for,
    panel_work_of: panel_work_for,
}


def venue_title(connection: Connection, venue: str) -> str:
    facts, config = load_setup(connection, venue)
    return config.name or facts.name or venue


def left_out_of_figures(connection: Connection, venue: str, viewer: Viewer) -> frozenset[str]:
    """Find the submissions that must not count in the venue-wide figures shown to this chair."""

    def load_related() -> Collection[Submission]:
        related = submission_index.related(connection, venue, viewer)
        return load_submissions(connection, venue, related).values()

    return viewer.left_out_of_figures(submission_index.count(connection, venue), load_related)


class ChairQueue(NamedTuple):
    """The submissions that one chair may see."""

    ranked: list[QueueEntry]
    """Most urgent first, and without the flags that were handled."""
    awaited: set[str]
    """The ids of those whose report is still to come."""


class ChairView:
    """One chair's access to one venue.

    Nobody sees a submission of which only replies have arrived, since its authors are unknown.
    """

    def __init__(self, venue: str, chair: Chair, pseudonyms: Pseudonyms) -> None:
        self.venue, self.chair = venue, chair
        self.viewer = Viewer.of(chair, pseudonyms)

    def rights_on(self, connection: Connection, submission_id: str) -> Rights:
        """Return this chair's rights on a submission. One that doesn't exist gives none."""
        return self._rights(connection, [submission_id]).get(submission_id, Rights())

    def audiences(
        self, connection: Connection, ids: Iterable[str] | None = None
    ) -> dict[str, Audience]:
        """Return this chair's place on each submission that they may see, of `ids` or of all."""
        rights = self._rights(connection, ids)
        return {id: own.audience for id, own in rights.items() if own.audience}

    def visible(self, connection: Connection) -> set[str]:
        return set(self.audiences(connection))

    def has_conflicts(self, connection: Connection) -> bool:
        related = submission_index.related(connection, self.venue, self.viewer)
        return any(rights.has_conflict for rights in self._rights(connection, related).values())

    def queue(self, connection: Connection) -> ChairQueue:
        views = self._views(connection)
        entries = self._entries(connection, views)
        ranked = rank(entries.values())
        if self.viewer.can_view_whole_venue():
            ranked = with_own_sides(ranked, stored_config(connection, self.venue))
        return ChairQueue(ranked, views.keys() - entries.keys())

    def count_decisions(self, connection: Connection) -> Counter[DecisionSummary]:
        """Count the decisions, recommendations and calls on the submissions that they may call."""
        if not self.viewer.can_draft_decisions():
            return Counter()
        related = submission_index.related(connection, self.venue, self.viewer)
        rights = self._rights(connection, related)
        hidden = [id for id, own in rights.items() if not own.can_draft_decision()]
        view = self._view_by_audience(connection)[Audience.PROGRAM_CHAIRS]
        return count_decisions(connection, self.venue, view, hidden)

    def role_among(self, entries: Iterable[QueueEntry]) -> ChairRole:
        """Return the chair's role. The platform may name as senior one whom the roster doesn't."""
        if self.chair.role is not ChairRole.AREA_CHAIR:
            return self.chair.role
        seniors = (senior.id for entry in entries for senior in entry.workflow.senior_area_chairs)
        is_senior = not self.viewer.pseudonyms.isdisjoint(seniors)
        return ChairRole.SENIOR_AREA_CHAIR if is_senior else ChairRole.AREA_CHAIR

    def today(self, queue: ChairQueue) -> Today:
        overview = Overview(queue.ranked, datetime.now(UTC), len(queue.awaited))
        return today_for(overview, self.role_among(queue.ranked), self.viewer.pseudonyms)

    def report(self, connection: Connection, submission_id: str) -> Report | None:
        """Load a report. It is None if it isn't ready, doesn't exist or is not for this chair."""
        return next(self.reports(connection, [submission_id]), None)

    def reports(self, connection: Connection, ids: Iterable[str] | None = None) -> Iterator[Report]:
        """Yield the reports that this chair may see, of `ids` or of all, in the order of ids."""
        for views in _in_batches(self._views(connection, ids)):
            reports = self._load(connection, views)
            yield from (reports[id] for id in sorted(reports))

    def each_report(
        self, connection: Connection, extract: Callable[[Report], Value]
    ) -> Iterator[Value]:
        """Yield what `extract` takes from each of this chair's reports, in the order of ids.

        Where its result is stored, a report is loaded only if something in it must be hidden.
        """
        if (load_stored := _STORED_EXTRACTS.get(extract)) is None:
            yield from map(extract, self.reports(connection))
            return
        all_views = self._views(connection)
        mentioning_hidden = self._mentioning_hidden(connection, all_views)
        for views in _in_batches(all_views):
            to_redact = {id: view for id, view in views.items() if id in mentioning_hidden}
            as_stored = {id: view for id, view in views.items() if id not in to_redact}
            found = load_stored(connection, self.venue, as_stored)
            for id, report in self._load(connection, to_redact).items():
                found[id] = extract(report)
            yield from (found[id] for id in sorted(found))

    def handled(self, connection: Connection, report: Report) -> dict[Flag, Handled]:
        """Return the report's flags that a chair has marked as handled, each with its mark."""
        id = report.paper.id
        return _marks_on(report.flags, id, load_marks(connection, self.venue, id))

    def revision_requests(self, connection: Connection, report: Report) -> list[RevisionRequest]:
        """Return the open requests for a revision of the report's reviews, oldest first."""
        id = report.paper.id
        requests = load_requests(connection, self.venue).get(id, ())
        return visible_requests(
            requests, report, self.chair.id, self.audiences(connection, [id])[id]
        )

    def review_versions(self, connection: Connection, report: Report) -> dict[str, list[Review]]:
        """Return the versions of each review that this chair may read, oldest first."""
        id = report.paper.id
        audience = self.audiences(connection, [id])[id]
        records = readable_by(audience, list(load_records(connection, self.venue, [id])))
        # An earlier version can have had fewer readers than the review has now.
        stored = (r for r in records if isinstance(r, Review) and r.audience.includes(audience))
        in_order = sorted(stored, key=lambda review: (not review.before_rebuttal, review.at))
        return {
            thread.id: [*(r for r in in_order if _is_earlier(r, thread.review)), thread.review]
            for thread in report.paper.threads
        }

    def set_handled(
        self, connection: Connection, report: Report, flag: Flag, is_handled: bool
    ) -> None:
        id = report.paper.id
        if not is_handled:
            remove_marks(connection, self.venue, [flag_key(id, flag)])
            return
        whole = whole_report(connection, self.venue, id)
        mark = Handled(
            by=self.chair.display_name,
            at=datetime.now(UTC),
            seen_as=self.viewer if whole and whole.mentions else None,
            audience=self.audiences(connection, [id])[id],
        )
        save_mark(connection, self.venue, flag_key(id, flag), mark)

    def _rights(
        self, connection: Connection, ids: Iterable[str] | None = None
    ) -> dict[str, Rights]:
        """Work out this chair's rights on the standing submissions, of `ids` or of all."""
        rights, ids = {}, None if ids is None else set(ids)
        if ids is None or len(ids) > _MOST_LOADED_WITHOUT_SEARCH:
            found = submission_index.search(connection, self.venue, self.viewer)
            if ids is not None:
                found = {id: found[id] for id in ids & found.keys()}
            unrelated = self.viewer.rights_on_unrelated()
            rights = {id: unrelated for id, is_related in found.items() if not is_related}
            ids = found.keys() - rights.keys()
        submissions = load_submissions(connection, self.venue, ids)
        return rights | {id: self.viewer.rights_on(one) for id, one in submissions.items()}

    def _views(self, connection: Connection, ids: Iterable[str] | None = None) -> Views:
        """Choose the copy of each report whose notes and venue-wide figures this chair may see."""
        views = self._view_by_audience(connection)
        return {id: views[audience] for id, audience in self.audiences(connection, ids).items()}

    def _view_by_audience(self, connection: Connection) -> dict[Audience, ReportView]:
        has_own_figures = left_out_of_figures(connection, self.venue, self.viewer)
        chair_id = self.chair.id if has_own_figures else ""
        return {audience: ReportView(audience, chair_id) for audience in Audience}

    def _entries(self, connection: Connection, views: Views) -> dict[str, QueueEntry]:
        """Load these entries as this chair may know them, with what chairs did about the flags."""
        entries = entries_for(connection, self.venue, views)
        for id, steps in load_steps(connection, self.venue).items():
            if id in entries and entries[id].is_active:
                flags = with_case_status(entries[id].flags, steps, views[id].audience)
                entries[id] = _with_cleared_cases_apart(replace(entries[id], flags=flags))
        # Hiding a finding, or following a request for a revision, needs the whole report.
        with_requests = entries.keys() & load_requests(connection, self.venue).keys()
        to_load = self._mentioning_hidden(connection, views) | {
            id: views[id] for id in with_requests
        }
        for id in to_load:
            entries.pop(id, None)
        for id, report in self._load(connection, to_load).items():
            entries[id] = _with_cleared_cases_apart(report.entry())
        if not self.viewer.can_view_whole_venue():
            for id, entry in entries.items():
                entries[id] = replace(
                    entry, workflow=entry.workflow.as_known_to(views[id].audience)
                )
        marks = load_marks(connection, self.venue)
        for id in entries.keys() & {id for id, _, _ in marks}:
            entries[id] = _without_handled_flags(entries[id], marks, views[id].audience)
        return entries

    def _load(self, connection: Connection, views: Views) -> dict[str, Report]:
        """Load these reports, without what this chair may not know of people and submissions.

        Their flags say how far chairs have got with cases and with requests for a revision.
        """
        if not (reports := reports_for(connection, self.venue, views)):
            return {}
        mentioned = {id for report in reports.values() for id in report.mentions}
        others = load_submissions(connection, self.venue, mentioned)
        requests, steps = load_requests(connection, self.venue), load_steps(connection, self.venue)
        for id, stored in reports.items():
            audience = views[id].audience
            report = without_unknown_people(redacted(stored, [self.viewer], others), audience)
            if report.paper.is_active and id in requests:
                visible = visible_requests(requests[id], report, self.chair.id, audience)
                report = replace(report, flags=with_revision_status(report, visible))
            if report.paper.is_active and id in steps:
                report = replace(report, flags=with_case_status(report.flags, steps[id], audience))
            reports[id] = report
        return reports

    def _mentioning_hidden(self, connection: Connection, views: Views) -> dict[str, ReportView]:
        """Keep the reports that point to a submission which this chair can't read in full."""
        mentions = [pair for pair in load_mentions(connection, self.venue) if pair[0] in views]
        readable = {
            id
            for id, rights in self._rights(connection, {other for _, other in mentions}).items()
            if rights.disclosure(Audience.PROGRAM_CHAIRS) is Disclosure.ALL
        }
        return {id: views[id] for id, other in mentions if other not in readable}


def _in_batches(views: Views) -> Iterator[Views]:
    """Split the views in the order of their ids, since a large venue's reports fill the memory."""
    return ({id: views[id] for id in ids} for ids in batches(sorted(views), _REPORTS_AT_ONCE))


def _is_earlier(version: Review, review: Review) -> bool:
    """Tell whether it is an earlier version of the review, and more than its earlier rating."""
    is_whole = bool(version.sections) or not (version.before_rebuttal or review.sections)
    is_before = version.before_rebuttal or version.at < review.at
    return version.id == review.id and is_before and is_whole and not version.deleted


def _with_cleared_cases_apart(entry: QueueEntry) -> QueueEntry:
    cleared = tuple(flag for flag in entry.flags if flag.status is FlagStatus.CLEARED)
    flags = tuple(flag for flag in entry.flags if flag not in cleared)
    return replace(entry, flags=flags, cleared_cases=cleared)


def _marks_on(
    flags: Iterable[Flag], submission_id: str, marks: Mapping[FlagKey, Handled]
) -> dict[Flag, Handled]:
    return {flag: mark for flag in flags if (mark := marks.get(flag_key(submission_id, flag)))}


def _without_handled_flags(
    entry: QueueEntry, marks: Mapping[FlagKey, Handled], audience: Audience
) -> QueueEntry:
    handled = _marks_on(entry.flags, entry.submission_id, marks)
    return replace(
        entry,
        flags=tuple(flag for flag in entry.flags if flag not in handled),
        handled_below=tuple(flag for flag, mark in handled.items() if mark.is_from_below(audience)),
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Outstanding:
    """The work that is still to be done on the submissions that one chair may see."""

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
    """Count the work still to be done, given the ids of submissions with and without a report."""
    venue = chair_view.venue
    unread, never_read = jobs.unfinished(connection, venue, JobKind.READ)
    unreported, never_reported = jobs.unfinished(connection, venue, JobKind.REPORT)
    failed = (never_read | never_reported) & {*ready, *awaited}
    is_first_poll = not ready and jobs.is_pending(connection, venue, JobKind.POLL)
    unknown = unread and unread - awaited - reported_ids(connection, venue)
    reasons = [job.reason for job in jobs.failures(connection, venue) if job.kind is JobKind.FIT]
    return Outstanding(
        missing=len(awaited - failed),
        outdated=len((unread | unreported).intersection(ready) - failed),
        failed=len(failed),
        is_stopped=bool(reasons),
        why_stopped=" ".join(reasons) if chair_view.viewer.can_view_whole_venue() else "",
        has_unread=bool(unknown) or (is_first_poll and not count_reports(connection, venue)),
    )
