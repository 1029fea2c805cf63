"""The work on a live venue that needs no model: its figures, and preliminary reports.

A report is made for each view, from the notes and the venue-wide figures that its readers may see.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache

from sqlalchemy import Connection

from ...analytics.triage.thresholds import next_deadline
from ...core.assembly import assemble, join, without_submissions
from ...core.config import VenueConfig
from ...core.db import jobs
from ...core.db.accounts import load_roster
from ...core.db.database import Store
from ...core.db.jobs import Claim, JobKind
from ...core.db.key_value import DerivedTable
from ...core.db.venues import load_in_batches, load_records, load_setup
from ...core.identifiers import Pseudonyms
from ...core.permissions import readable_by
from ...core.records import AnyRecord, Audience, VenueFacts
from ...core.report import Report
from ...core.venue import Paper, Venue
from ...plugin.ingest.direction_check import check_stored_direction
from ...plugin.service.stored_reports import WHOLE, EncodedReports, ReportView, entries_for
from ...plugin.service.venue_state import (
    FIT_INPUTS,
    RosterChairs,
    ask_for_fit,
    left_out_by_chair,
    lock_venue,
)
from ..pipeline import Figures, VenueStats, assess_without_models

FiguresByView = tuple[tuple[ReportView, Figures], ...]


@dataclass(frozen=True, slots=True)
class StoredFit:
    venue_stats: VenueStats
    figures: FiguresByView
    """For every view in which reports are made, beginning with the whole one."""


STORED_FIT = DerivedTable("baseline", StoredFit)


@dataclass(frozen=True, slots=True)
class _FirstFigures:
    figures: FiguresByView


_FIRST_FIGURES = DerivedTable("first figures", _FirstFigures)
"""The figures after the latest large import, which serve its preliminary reports."""


def follow_import(store: Store, pseudonyms: Pseudonyms, claim: Claim) -> None:
    """Have a large import's new submissions listed, and ask for a fit if the figures have moved.

    If they have not, the fit waits for its schedule, and unchanged submissions keep their reports.
    """
    name = claim.venue
    with store.reading() as connection:
        left_out = left_out_by_chair(connection, name, pseudonyms)
        fit, fit_inputs = STORED_FIT.get(connection, name), FIT_INPUTS.get(connection, name)
        is_fitting = jobs.is_pending(connection, name, JobKind.FIT)
    venue = join(map(Venue.without_texts, load_in_batches(store, name)))
    venue = check_stored_direction(store, name, venue)
    if fit and fit_inputs and not is_fitting:
        # Judged at the time of the fit, the figures differ only by what has been stored since.
        then = replace(venue, now=fit_inputs.at)
        is_same = figures_by_view(then, Figures.of(then), left_out) == fit.figures
        if not is_same or next_deadline(then) != fit_inputs.next_deadline:
            ask_for_fit(store, name)
    with store.reading() as connection:
        unlisted = _unlisted(connection, name, venue.papers)
    if unlisted:
        venue = replace(venue, now=datetime.now(UTC))
        figures = _FirstFigures(figures_by_view(venue, Figures.of(venue), left_out))
        with store.writing() as connection:
            if lock_venue(connection, claim):
                _FIRST_FIGURES.put(connection, name, figures)
                jobs.mark(connection, name, JobKind.LIST, unlisted)


def list_submissions(store: Store, pseudonyms: Pseudonyms, claim: Claim) -> None:
    """Store a preliminary report for each claimed submission that has no better one yet."""
    name = claim.venue
    with store.reading() as connection:
        if (first := _FIRST_FIGURES.get(connection, name)) is None:
            return  # All reports have been thrown away since, and will be made anew.
        records = list(load_records(connection, name, claim.subjects))
        facts, config = load_setup(connection, name)
        staffing = RosterChairs(load_roster(connection, name).values(), pseudonyms)
    facts = replace(facts, scale=facts.scale or dict(first.figures)[WHOLE].parts[0].scale)
    seen = as_each_audience_sees(records, facts, config, staffing)

    def make(venue: Venue, figures: Figures) -> Iterable[Report]:
        return (replace(one, is_preliminary=True) for one in assess_without_models(venue, figures))

    encoded = EncodedReports(reports_by_view(seen, first.figures, make), claim.subjects)
    with store.writing() as connection:
        if not lock_venue(connection, claim):
            return
        # Another worker may have completed some of these reports in the meantime.
        wanted = _unlisted(connection, name, seen[WHOLE.audience].papers)
        stored = encoded.replace(connection, name, wanted)
        # Where there is no fit yet, the first one will make every report due.
        if STORED_FIT.is_current(connection, name):
            jobs.mark(connection, name, JobKind.REPORT, stored, in_background=True)


def _unlisted(connection: Connection, venue: str, papers: Sequence[Paper]) -> set[str]:
    """Return the ids of the papers whose reports have no findings to lose, and are out of date."""
    entries = entries_for(connection, venue, {paper.id: WHOLE for paper in papers})
    return {
        paper.id
        for paper in papers
        if (entry := entries.get(paper.id)) is None
        or entry.is_preliminary
        or (paper.threads and not entry.reviews)
    }


def as_each_audience_sees(
    records: list[AnyRecord], facts: VenueFacts, config: VenueConfig, staffing: RosterChairs
) -> dict[Audience, Venue]:
    """Assemble the submissions for each audience, from the notes that it may read."""
    seen = dict.fromkeys(Audience, staffing.applied_to(assemble(records, facts, config)))
    for audience in (Audience.SENIOR_AREA_CHAIRS, Audience.AREA_CHAIRS):
        if (readable := readable_by(audience, records)) != records:
            seen[audience] = staffing.applied_to(assemble(readable, facts, config))
    return seen


def figures_by_view(
    venue: Venue, whole: Figures, left_out: Mapping[str, frozenset[str]]
) -> FiguresByView:
    """Work out the venue-wide figures of each view, from no more than its chairs may see."""
    undecided = (
        replace(paper, decision=None) if paper.has_unreleased_decision else paper
        for paper in venue.papers
    )
    released = replace(venue, papers=tuple(undecided))
    has_unreleased = any(paper.has_unreleased_decision for paper in venue.papers)

    @cache
    def figures(hidden: frozenset[str], released_only: bool) -> Figures:
        if not hidden and not released_only:
            return whole
        visible = released if released_only else venue
        return whole.within(without_submissions(visible, hidden))

    return tuple(
        (ReportView(audience, id), figures(hidden, has_unreleased and audience != WHOLE.audience))
        for id, hidden in {"": frozenset[str](), **left_out}.items()
        for audience in Audience
    )


def reports_by_view(
    seen: Mapping[Audience, Venue],
    figures_of_views: FiguresByView,
    make: Callable[[Venue, Figures], Iterable[Report]],
) -> dict[ReportView, dict[str, Report]]:
    """Make the reports of every view. Views that agree on a submission share its report."""
    reports: dict[ReportView, dict[str, Report]] = {}
    for view, figures in figures_of_views:
        venue = seen[view.audience]
        alike = [reports[v] for v, other in figures_of_views if v in reports and other == figures]
        own = {
            paper.id: report
            for paper in venue.papers
            for made in alike
            if (report := made.get(paper.id)) and report.paper == paper
        }
        if rest := tuple(paper for paper in venue.papers if paper.id not in own):
            own |= {
                report.paper.id: report for report in make(replace(venue, papers=rest), figures)
            }
        reports[view] = own
    return reports
