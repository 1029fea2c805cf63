"""What workers have yet to do before a chair's queue is complete."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection

from ...core.db import jobs
from ...core.db.jobs import JobKind
from .chair_view import ChairView
from .stored_reports import ENTRIES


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
