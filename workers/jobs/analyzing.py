"""The job that makes a venue's end-of-cycle analyses, one for each set of chairs' conflicts."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ...core.assembly import join
from ...core.db import jobs
from ...core.db.database import Store, batches
from ...core.db.jobs import REPORTING, WHOLE_VENUE, Claim, JobKind
from ...core.db.venues import load_in_batches
from ...core.errors import TryLaterError
from ...core.report import Report
from ...plugin.importers.extra_tables import match_groups
from ...plugin.ingest.direction_check import check_stored_direction
from ...plugin.service.chair_view import ChairView
from ...plugin.service.stored_analyses import (
    ANALYSED,
    ANALYSIS,
    PUBLIC_ANALYSIS,
    AnalysisInputs,
    ChairAnalysis,
    load_groups,
    mark_outdated_analyses,
    needed_analyses,
)
from .context import Context

_WAIT_FOR_REPORTS = timedelta(seconds=3)
_REPORTS_AT_ONCE = 200
_EARLIER_STEPS = (JobKind.READ, JobKind.DETECTED_FORMS, *REPORTING)


def analyze_venue(context: Context, claim: Claim) -> None:
    """Make one analysis. A job for the whole venue marks one for each analysis that is needed."""
    # Imported late: pandas and statsmodels would slow every worker's start, and seldom run.
    from ...analytics.studies.disclosure import for_public
    from ...analytics.studies.responses import without_unstudied_texts
    from ...analytics.studies.suite import analyze

    name, now = claim.venue, datetime.now(UTC)
    with context.store.reading() as connection:
        if jobs.has_pending(connection, name, _EARLIER_STEPS):
            raise TryLaterError("Reports are still being made.", now + _WAIT_FOR_REPORTS)
        needed = needed_analyses(connection, name, context.pseudonyms)
    if tuple(claim.subjects) == WHOLE_VENUE:
        with context.store.writing() as connection:
            if jobs.finish(connection, claim, claim.subjects):
                jobs.mark(connection, name, JobKind.ANALYZE, needed)
        return
    (subject,) = claim.subjects
    if subject not in needed:
        # Conflicts have changed since it was asked for, and nobody would read it.
        return
    chair_view, key = needed[subject].chair_view, needed[subject].key
    with context.store.reading() as connection:
        current = ChairAnalysis(connection, chair_view)
        outcomes, uploaded = current.outcomes_digest(), load_groups(connection, name)
        visible = current.submission_ids
    # Hidden records aren't even loaded, so they have no part in an inferred scale or phase.
    venue = join(
        replace(batch, papers=tuple(map(without_unstudied_texts, batch.papers)))
        for batch in load_in_batches(context.store, name, visible)
    )
    venue = check_stored_direction(context.store, name, venue)
    groups, _ = match_groups(uploaded, (paper.submission for paper in venue.papers))
    ids = [paper.id for paper in venue.papers]
    analysis = analyze(venue, _reports(context.store, chair_view, ids), groups=groups)
    if key:
        note = "It leaves out the submissions with which a program chair has a conflict."
        analysis = replace(analysis, notes=[*analysis.notes, note])
    public = for_public(analysis)
    with context.store.writing() as connection:
        if jobs.finish(connection, claim, claim.subjects):
            ANALYSIS.put(connection, name, analysis, key)
            PUBLIC_ANALYSIS.put(connection, name, public, key)
            inputs = AnalysisInputs(at=now, submission_ids=tuple(ids), outcomes=outcomes)
            ANALYSED.put(connection, name, inputs, key)
            unneeded = ANALYSED.keys(connection, name) - {one.key for one in needed.values()}
            for stored in (ANALYSIS, PUBLIC_ANALYSIS, ANALYSED):
                stored.remove(connection, name, unneeded)
    mark_outdated_analyses(context.store, name, context.pseudonyms)


def _reports(store: Store, chair_view: ChairView, ids: list[str]) -> Iterator[Report]:
    """Load the reports as this chair sees them, since flags depend on the acceptance line."""
    for batch in batches(ids, _REPORTS_AT_ONCE):
        with store.reading() as connection:
            reports = list(chair_view.reports(connection, list(batch)))
        yield from reports
