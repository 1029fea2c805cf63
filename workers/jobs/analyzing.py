"""The job that makes a venue's end-of-cycle analysis."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ...core.errors import TryLaterError
from ...core.reports import Report
from ...core.store import jobs
from ...core.store.database import Store, batches
from ...core.store.jobs import Claim, JobKind
from ...core.store.records import load_submissions
from ...core.store.venues import load_stored_venue
from ...plugin.chairs.stored_analyses import ANALYSED, ANALYSIS, Coverage
from ...plugin.chairs.stored_reports import ENTRIES, REPORTS
from .context import Context
from .fits import count_decisions, outcomes_digest

_WAIT_FOR_REPORTS = timedelta(seconds=3)
_REPORTS_AT_ONCE = 200


def analyze_venue(context: Context, claim: Claim) -> None:
    # Imported late: pandas and statsmodels would slow every worker's start, and seldom run.
    from ...analytics.analysis.suite import analyze

    name, now = claim.venue, datetime.now(UTC)
    with context.store.reading() as connection:
        earlier_steps = (JobKind.READ, JobKind.SURVEY, JobKind.FIT, JobKind.REPORT)
        if any(row.pending and row.kind in earlier_steps for row in jobs.backlog(connection, name)):
            raise TryLaterError("Reports are still being made.", now + _WAIT_FOR_REPORTS)
        decisions = count_decisions(connection, name)
        outcomes = outcomes_digest(connection, name, ENTRIES.all(connection, name))
        venue, known = load_stored_venue(connection, name), load_submissions(connection, name)
    # Nobody may see a submission of which only replies have arrived, as after its deletion.
    venue = replace(venue, dossiers=tuple(d for d in venue.dossiers if d.id in known))
    ids = tuple(dossier.id for dossier in venue.dossiers)
    analysis = analyze(venue, _reports(context.store, name, ids))
    with context.store.writing() as connection:
        if jobs.finish(connection, claim, claim.subjects):
            ANALYSIS.put(connection, name, analysis)
            coverage = Coverage(at=now, submission_ids=ids, decisions=decisions, outcomes=outcomes)
            ANALYSED.put(connection, name, coverage)


def _reports(store: Store, venue: str, ids: tuple[str, ...]) -> Iterator[Report]:
    for batch in batches(ids, _REPORTS_AT_ONCE):
        with store.reading() as connection:
            reports = REPORTS.some(connection, venue, batch)
        yield from reports.values()
