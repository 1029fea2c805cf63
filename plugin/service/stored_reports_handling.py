"""The marks that chairs put on flags which they have dealt with, and when a mark lapses."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from ...core.db.key_value import KeyValueTable
from ...core.db.venues import load_submissions
from ...core.permissions import Viewer
from ...core.records import Audience
from ...core.report import Flag, Report
from .stored_reports import REPORTS, WHOLE, ReportView
from .stored_reports_redaction import redacted


@dataclass(frozen=True, slots=True)
class Handled:
    """A chair has dealt with a flag. This holds for all chairs, until its evidence changes."""

    evidence: str
    by: str
    at: datetime
    seen_as: Viewer | None = None
    """Kept where the evidence lies in other submissions, of which each chair may see less."""
    audience: Audience = Audience.AREA_CHAIRS
    """The place that this chair had on the submission."""

    def is_from_below(self, audience: Audience) -> bool:
        """Tell whether the mark was made by someone whom chairs of this audience oversee."""
        return not audience.includes(self.audience)


HANDLED = KeyValueTable("handled", Handled)


def keys_of(submission_id: str, flag: Flag) -> tuple[str, str]:
    """Chairs may see different evidence, so each has a key. Format 1 has the second kind alone."""
    return f"{flag.reason} {submission_id} {flag.evidence}", f"{flag.reason} {submission_id}"


def mark_on(flag: Flag, submission_id: str, marks: Mapping[str, Handled]) -> Handled | None:
    found = (marks[key] for key in keys_of(submission_id, flag) if key in marks)
    return next((mark for mark in found if mark.evidence == flag.evidence), None)


def lapsed_marks(
    connection: Connection, venue: str, reports: Mapping[ReportView, Mapping[str, Report]]
) -> list[str]:
    """The keys of the marks whose evidence these reports, which are not stored yet, have lost.

    Left in place, a mark would hide its flag if the evidence changed back. A flag that a new fit
    alone takes away keeps its mark, since nothing has happened that a chair should look at.
    """
    whole, lapsed = reports[WHOLE], []
    for key, mark in HANDLED.all(connection, venue).items():
        reason, _, id = key.removesuffix(f" {mark.evidence}").partition(" ")
        if id not in whole:
            continue
        views = [own[id] for own in reports.values() if id in own]
        if mark.seen_as:
            others = load_submissions(connection, venue, whole[id].mentions)
            views = [redacted(view, [mark.seen_as], others) for view in views]
        if (reason, mark.evidence) in {(f.reason, f.evidence) for v in views for f in v.flags}:
            continue
        if (stored := REPORTS.get(connection, venue, id)) and _facts(stored) != _facts(whole[id]):
            lapsed.append(key)
    return lapsed


def _facts(report: Report) -> object:
    """All in a report that a new fit leaves as it is."""
    similarity = {id: found.similarity for id, found in report.findings.items()}
    return report.paper, similarity, report.meta_findings.similarity
