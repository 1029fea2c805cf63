"""Stores each report as its readers may see it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection

from ...analytics.progress.scorecards import with_findings_renewed
from ...analytics.triage.audit_flags import with_audit_flags_renewed
from ...analytics.triage.meta_flags import with_copy_flag_renewed
from ...core.audit import Similarity, WrongPaper
from ...core.codec import encode
from ...core.db.key_value import DerivedTable
from ...core.db.venues import load_submissions
from ...core.permissions import Disclosure, Rights, Viewer
from ...core.records import Audience, Submission
from ...core.report import QueueEntry, Report
from .handled import FlagKey, load_marks, remove_marks

Value = TypeVar("Value")


def redacted(
    report: Report, readers: Sequence[Viewer], submissions: Mapping[str, Submission]
) -> Report:
    """It suits the least entitled reader. `submissions` are those it mentions, as they stand."""
    if not report.mentions:
        return report
    rule = _Redactor(readers, submissions)
    findings = {
        id: replace(found, similarity=rule.apply(found.similarity))
        for id, found in report.findings.items()
    }
    meta_findings = replace(
        report.meta_findings, similarity=rule.apply(report.meta_findings.similarity)
    )
    cut_down = replace(report, findings=findings, meta_findings=meta_findings)
    return with_findings_renewed(with_copy_flag_renewed(with_audit_flags_renewed(cut_down)))


def without_unknown_people(report: Report, audience: Audience) -> Report:
    """The platform may keep reviewers' names even from their area chair."""
    if audience is Audience.PROGRAM_CHAIRS:
        return report
    rights = Rights(audience=audience)
    assignments = tuple(
        one
        if rights.can_view_reviewer_identity(one)
        else replace(one, reviewer_id="", name="", email="")
        for one in report.paper.assignments
    )
    paper = replace(report.paper, assignments=assignments)
    return replace(report, paper=paper, workflow=report.workflow.as_known_to(audience))


class _Redactor:
    def __init__(self, readers: Sequence[Viewer], submissions: Mapping[str, Submission]) -> None:
        self._readers, self._submissions = readers, submissions

    def apply(self, similarity: Similarity) -> Similarity:
        duplicates = {
            duplicate: self._disclosure(duplicate.submission_id, duplicate.audience)
            for duplicate in similarity.duplicates
        }
        return Similarity(
            duplicates=tuple(
                duplicate for duplicate, allowed in duplicates.items() if allowed is Disclosure.ALL
            ),
            has_hidden_duplicate=Disclosure.EXISTENCE in duplicates.values(),
            wrong_paper=self._wrong_paper(similarity.wrong_paper),
        )

    def _wrong_paper(self, wrong: WrongPaper | None) -> WrongPaper | None:
        if wrong is None or wrong.match is None:
            return wrong
        allowed = self._disclosure(wrong.match.submission_id, Audience.AREA_CHAIRS)
        if allowed is Disclosure.ALL:
            return wrong
        if allowed is Disclosure.NOTHING and wrong.rests_on_match:
            return None
        return replace(wrong, match=None, has_hidden_match=allowed is Disclosure.EXISTENCE)

    def _disclosure(self, submission_id: str, audience: Audience) -> Disclosure:
        # Without the submission itself, nobody can tell who has a conflict with it.
        if (submission := self._submissions.get(submission_id)) is None:
            return Disclosure.NOTHING
        allowed = (reader.rights_on(submission).disclosure(audience) for reader in self._readers)
        return min(allowed, default=Disclosure.NOTHING)


# The service's stored reports, with a copy for each view in which chairs see a submission.
#
# A report is only ever shown in the view that it was made for. Where there is no copy for a view,
# the report is not ready.

ALL_CHAIRS = "all"
"""Stands for a chair's id in the view for forum notes, which several chairs read."""


class ReportView(NamedTuple):
    """The way in which some chairs see a submission."""

    audience: Audience
    """Decides which of the submission's notes the report is made from."""
    chair_id: str = ""
    """Set where the venue-wide figures must leave out this chair's conflicts."""

    @property
    def name(self) -> str:
        return f"{self.audience} {self.chair_id}".strip()


WHOLE = ReportView(Audience.PROGRAM_CHAIRS)
"""The view of a program chair without any conflict."""

REPORTS = DerivedTable("report", Report)
ENTRIES = DerivedTable("entry", QueueEntry)
"""These two hold the whole view."""
# Most views of a submission give the same report, which is stored once. By submission id, this
# maps the name of each view that is ready to the name under which its report is stored.
_COPIES = DerivedTable("report copies", dict[str, str])


class EncodedReports:
    """Reports that are ready to store. Encoding is slow, so it comes before the transaction."""

    def __init__(self, reports: Mapping[ReportView, Mapping[str, Report]], ids: Collection[str]):
        self._copies: dict[str, dict[str, str]] = {}
        self._payloads: dict[str, dict[str, tuple[bytes, bytes]]] = defaultdict(dict)
        for id in (id for id in ids if id in reports[WHOLE]):
            distinct, self._copies[id] = {WHOLE.name: reports[WHOLE][id]}, {}
            for view, own in reports.items():
                if report := own.get(id):
                    same = (name for name, other in distinct.items() if other == report)
                    self._copies[id][view.name] = name = next(same, view.name)
                    distinct[name] = report
            for name, report in distinct.items():
                self._payloads[name][id] = encode(report), encode(report.entry())

    def replace(self, connection: Connection, venue: str, ids: set[str]) -> set[str]:
        """Store these reports in place of the old ones, and return the ids that have any."""
        _remove(connection, venue, ids)
        for name, payloads in self._payloads.items():
            own = {id: pair for id, pair in payloads.items() if id in ids}
            _reports(name).put_encoded(connection, venue, {id: own[id][0] for id in own})
            _entries(name).put_encoded(connection, venue, {id: own[id][1] for id in own})
        made = ids & self._copies.keys()
        _COPIES.put_many(connection, venue, {id: self._copies[id] for id in made})
        return made


def forget_reports(connection: Connection, venue: str) -> None:
    """Delete all of a venue's reports, so that none is shown until workers have made it again."""
    _remove(connection, venue, REPORTS.keys(connection, venue))


def reports_for(
    connection: Connection, venue: str, views: Mapping[str, ReportView]
) -> dict[str, Report]:
    """Fetch each submission's report in the given view. Those that aren't ready are left out."""
    return _fetch(_reports, connection, venue, views, DerivedTable.some)


def cached_reports_for(
    connection: Connection, venue: str, views: Mapping[str, ReportView]
) -> dict[str, Report]:
    """Like `reports_for`, for the few reports that every page needs. They stay in memory."""
    return _fetch(_reports, connection, venue, views, DerivedTable.cached)


def entries_for(
    connection: Connection, venue: str, views: Mapping[str, ReportView]
) -> dict[str, QueueEntry]:
    """Like `reports_for`, for the rows of the queue."""
    return _fetch(_entries, connection, venue, views, DerivedTable.cached)


def _fetch(
    table_of: Callable[[str], DerivedTable[Value]],
    connection: Connection,
    venue: str,
    views: Mapping[str, ReportView],
    read: Callable[[DerivedTable[Value], Connection, str, set[str]], dict[str, Value]],
) -> dict[str, Value]:
    lesser = {id for id, view in views.items() if view != WHOLE}
    wanted = defaultdict(set, {WHOLE.name: views.keys() - lesser})
    for id, copies in _COPIES.cached(connection, venue, lesser).items():
        if name := copies.get(views[id].name):
            wanted[name].add(id)
    found: dict[str, Value] = {}
    for name, ids in wanted.items():
        found |= read(table_of(name), connection, venue, ids)
    return found


def _remove(connection: Connection, venue: str, ids: Collection[str]) -> None:
    copies = _COPIES.some(connection, venue, ids).values()
    for name in set(map(str, Audience)).union(*(own.values() for own in copies)):
        _reports(name).remove(connection, venue, ids)
        _entries(name).remove(connection, venue, ids)
    _COPIES.remove(connection, venue, ids)


@cache
def _reports(name: str) -> DerivedTable[Report]:
    return REPORTS if name == WHOLE.name else DerivedTable(f"report for {name}", Report)


@cache
def _entries(name: str) -> DerivedTable[QueueEntry]:
    return ENTRIES if name == WHOLE.name else DerivedTable(f"entry for {name}", QueueEntry)


HANDLED = SimpleNamespace(remove=remove_marks)


def lapsed_marks(
    connection: Connection, venue: str, reports: Mapping[ReportView, Mapping[str, Report]]
) -> list[FlagKey]:
    """The keys of the marks whose evidence these reports, which are not stored yet, have lost.

    Left in place, a mark would hide its flag if the evidence changed back. A flag that a new fit
    alone takes away keeps its mark, since nothing has happened that a chair should look at.
    """
    whole, lapsed = reports[WHOLE], []
    for key, mark in load_marks(connection, venue).items():
        id, reason, evidence = key
        if id not in whole:
            continue
        views = [own[id] for own in reports.values() if id in own]
        if mark.seen_as:
            others = load_submissions(connection, venue, whole[id].mentions)
            views = [redacted(view, [mark.seen_as], others) for view in views]
        if (reason, evidence) in {(f.reason, f.evidence) for v in views for f in v.flags}:
            continue
        if (stored := REPORTS.get(connection, venue, id)) and _facts(stored) != _facts(whole[id]):
            lapsed.append(key)
    return lapsed


def _facts(report: Report) -> object:
    """All in a report that a new fit leaves as it is."""
    similarity = {id: found.similarity for id, found in report.findings.items()}
    return report.paper, similarity, report.meta_findings.similarity
