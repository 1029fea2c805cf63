"""What one chair gets to see of a venue. Pages, downloads and digests read reports only here."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from ...analytics.triage.ranking import rank
from ...core.access import Chair, Viewer
from ...core.pseudonyms import Pseudonyms
from ...core.records import Audience
from ...core.reports import Flag, QueueEntry, Report
from ...core.store.records import load_submissions
from ...core.store.shelves import Shelf
from ...core.store.venues import load_setup, venue_names
from .redaction import redacted
from .stored_reports import entries_for, reports_for


@dataclass(frozen=True, slots=True)
class Handled:
    """A chair has dealt with a flag. This holds for all chairs, until its evidence changes."""

    evidence: str
    by: str
    at: datetime


ROSTER = Shelf("chair", Chair)
"""By the chair's id."""
_HANDLED = Shelf("handled", Handled)


def venues_of(connection: Connection, chair_id: str) -> dict[str, Chair]:
    return ROSTER.by_venue(connection, venue_names(connection), chair_id)


def venue_title(connection: Connection, venue: str) -> str:
    facts, config = load_setup(connection, venue)
    return config.name or facts.name or venue


class Desk:
    """Nobody sees a submission of which only replies have arrived: its authors are unknown."""

    def __init__(self, venue: str, chair: Chair, pseudonyms: Pseudonyms) -> None:
        self.venue, self.chair = venue, chair
        self.viewer = Viewer.of(chair, pseudonyms)

    def visible(self, connection: Connection) -> set[str]:
        return set(self._audiences(connection))

    def queue(self, connection: Connection) -> list[QueueEntry]:
        """Most urgent first, without the flags that were handled."""
        return self.queue_and_awaited(connection)[0]

    def queue_and_awaited(self, connection: Connection) -> tuple[list[QueueEntry], set[str]]:
        """The queue, and the ids of this chair's submissions whose report is still to come."""
        audiences = self._audiences(connection)
        entries = entries_for(connection, self.venue, audiences)
        # Few entries point to another submission, and only those need their whole report.
        pointing = {id: audiences[id] for id, entry in entries.items() if entry.mentions}
        entries = {id: entry for id, entry in entries.items() if id not in pointing}
        entries |= {id: one.entry() for id, one in self._reports(connection, pointing).items()}
        handled = _HANDLED.all(connection, self.venue)

        def open_only(entry: QueueEntry) -> QueueEntry:
            flags = tuple(f for f in entry.flags if not _mark_on(f, entry.submission_id, handled))
            return entry if len(flags) == len(entry.flags) else replace(entry, flags=flags)

        return rank(map(open_only, entries.values())), audiences.keys() - entries.keys()

    def report(self, connection: Connection, submission_id: str) -> Report | None:
        """None alike for a submission that doesn't exist and one that this chair may not see."""
        audiences = self._audiences(connection, [submission_id])
        return self._reports(connection, audiences).get(submission_id)

    def may_see(self, connection: Connection, submission_id: str) -> bool:
        return bool(self._audiences(connection, [submission_id]))

    def handled(self, connection: Connection, report: Report) -> dict[Flag, Handled]:
        id = report.dossier.id
        marks = _HANDLED.some(connection, self.venue, (_key(id, flag) for flag in report.flags))
        return {flag: mark for flag in report.flags if (mark := _mark_on(flag, id, marks))}

    def set_handled(
        self, connection: Connection, report: Report, flag: Flag, is_handled: bool
    ) -> None:
        key = _key(report.dossier.id, flag)
        if is_handled:
            mark = Handled(flag.evidence, self.chair.name or self.chair.email, datetime.now(UTC))
            _HANDLED.put(connection, self.venue, mark, key)
        else:
            _HANDLED.remove(connection, self.venue, [key])

    def _reports(self, connection: Connection, audiences: dict[str, Audience]) -> dict[str, Report]:
        reports = reports_for(connection, self.venue, audiences)
        mentioned = {id for report in reports.values() for id in report.mentions}
        others = load_submissions(connection, self.venue, mentioned)
        return {id: redacted(report, [self.viewer], others) for id, report in reports.items()}

    def _audiences(
        self, connection: Connection, ids: list[str] | None = None
    ) -> dict[str, Audience]:
        submissions = load_submissions(connection, self.venue, ids).values()
        viewer = self.viewer
        return {one.id: viewer.audience_for(one) for one in submissions if viewer.may_see(one)}


def _key(submission_id: str, flag: Flag) -> str:
    return f"{flag.reason} {submission_id}"


def _mark_on(flag: Flag, submission_id: str, marks: dict[str, Handled]) -> Handled | None:
    mark = marks.get(_key(submission_id, flag))
    return mark if mark and mark.evidence == flag.evidence else None
