"""Chairs' marks on the flags that they have dealt with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, select

from ...core.db.rows import from_row, save_row
from ...core.db.schema import handled_flags
from ...core.db.venues import load_submissions
from ...core.permissions import Viewer
from ...core.records import Audience
from ...core.report import Flag, Report
from .redaction import redacted
from .stored_reports import WHOLE, ReportView, whole_report

FlagKey = tuple[str, str, str]
"""A submission's id, and a flag's reason and evidence. Chairs may see different evidence."""


@dataclass(frozen=True, slots=True)
class Handled:
    """A chair has dealt with a flag. This holds for all chairs, until its evidence changes."""

    by: str
    at: datetime
    seen_as: Viewer | None
    """Kept where the evidence lies in other submissions, of which each chair may see less."""
    audience: Audience
    """The place that this chair had on the submission."""

    def is_from_below(self, audience: Audience) -> bool:
        """Tell whether the mark was made by someone whom chairs of this audience oversee."""
        return not audience.includes(self.audience)


def flag_key(submission_id: str, flag: Flag) -> FlagKey:
    return submission_id, flag.reasons[0], flag.evidence


def load_marks(
    connection: Connection, venue: str, submission_id: str | None = None
) -> dict[FlagKey, Handled]:
    """Return the marks on one submission, or by default on all the venue's."""
    query = select(handled_flags).filter_by(venue=venue)
    if submission_id is not None:
        query = query.filter_by(submission_id=submission_id)
    rows = connection.execute(query)
    return {(row.submission_id, row.reason, row.evidence): from_row(Handled, row) for row in rows}


def save_mark(connection: Connection, venue: str, key: FlagKey, mark: Handled) -> None:
    save_row(connection, handled_flags, mark, **_columns(venue, key))


def remove_marks(connection: Connection, venue: str, keys: Iterable[FlagKey]) -> None:
    for key in sorted(keys):
        connection.execute(delete(handled_flags).filter_by(**_columns(venue, key)))


def _columns(venue: str, key: FlagKey) -> dict[str, str]:
    submission_id, reason, evidence = key
    return {"venue": venue, "submission_id": submission_id, "reason": reason, "evidence": evidence}


def lapsed_marks(
    connection: Connection, venue: str, reports: Mapping[ReportView, Mapping[str, Report]]
) -> list[FlagKey]:
    """Find the marks whose evidence is gone from these reports, which are not stored yet.

    Left in place, a mark would hide its flag if the evidence changed back. A flag that a new fit
    alone takes away keeps its mark, since nothing has happened that a chair should look at.
    """
    whole, lapsed = reports[WHOLE], []
    for key, mark in load_marks(connection, venue).items():
        id = key[0]
        if id not in whole:
            continue
        copies = [made[id] for made in reports.values() if id in made]
        if mark.seen_as:
            others = load_submissions(connection, venue, whole[id].mentions)
            copies = [redacted(copy, [mark.seen_as], others) for copy in copies]
        if key in {flag_key(id, flag) for copy in copies for flag in copy.flags}:
            continue
        if (stored := whole_report(connection, venue, id)) and _facts(stored) != _facts(whole[id]):
            lapsed.append(key)
    return lapsed


def _facts(report: Report) -> object:
    """Return the parts of a report that a new fit leaves as they are."""
    similarity = {id: found.similarity for id, found in report.findings.items()}
    return report.paper, similarity, report.meta_findings.similarity
