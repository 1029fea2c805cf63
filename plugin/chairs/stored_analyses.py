"""A venue's latest end-of-cycle analysis, which workers store and the web process shows."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from ...analytics.analysis.disclosure import for_reader
from ...analytics.studies.common.results import Analysis
from ...core.store.records import load_submissions
from ...core.store.shelves import DerivedShelf
from .desk import Desk


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """What an analysis was made from."""

    at: datetime
    submission_ids: tuple[str, ...]
    decisions: int
    outcomes: str = ""
    """A digest of how each submission stood."""


ANALYSIS = DerivedShelf("analysis", Analysis)
ANALYSED = DerivedShelf("analysed", Coverage)


def analysis_for(connection: Connection, desk: Desk) -> tuple[Analysis, datetime] | None:
    """The analysis as this chair may see it, and when it was made."""
    coverage, analysis = ANALYSED.get(connection, desk.venue), ANALYSIS.get(connection, desk.venue)
    if not desk.viewer.can_view_analysis() or coverage is None or analysis is None:
        return None
    # One that was deleted since is still in the figures, and is hidden from whom it was before.
    submissions = load_submissions(connection, desk.venue, with_deleted=True)
    hidden = set(coverage.submission_ids) - desk.viewer.visible(submissions.values())
    return for_reader(analysis, hidden), coverage.at
