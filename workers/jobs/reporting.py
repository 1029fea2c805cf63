"""The jobs that need the models: fitting a venue, and reporting on its due submissions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial

from sqlalchemy import Connection

from ...analytics.triage.thresholds import next_deadline
from ...core.assembly import assemble, without_submissions
from ...core.audit import Similarity
from ...core.config import VenueConfig
from ...core.db import jobs
from ...core.db.cache import PredictionCache
from ...core.db.database import Store, batches
from ...core.db.jobs import Claim, JobKind
from ...core.db.key_value import DerivedTable
from ...core.db.roster import load_roster
from ...core.db.venues import (
    count_ever_stored,
    count_versions,
    is_stored,
    load_records,
    load_setup,
    load_stored_venue,
    stored_submission_ids,
)
from ...core.permissions import Pseudonyms, readable_by
from ...core.records import AnyRecord, Audience, VenueFacts
from ...core.report import Report
from ...core.venue import Venue
from ...model.audit.similarity import compare
from ...model.models import Models
from ...plugin.ingest.direction_check import check_direction
from ...plugin.openreview.posting import POSTING
from ...plugin.service.handled import lapsed_marks, remove_marks
from ...plugin.service.stored_analyses import mark_outdated_analyses
from ...plugin.service.stored_reports import (
    ALL_CHAIRS,
    WHOLE,
    EncodedReports,
    ReportView,
    reported_ids,
)
from ..pipeline import (
    Figures,
    FirstPass,
    VenueStats,
    assess,
    audit_lexicon,
    audit_model,
    fit_venue_stats,
    in_batches,
    index_keys,
    read_papers,
)
from .indexing import LiveIndex
from .venue_state import (
    FIT_INPUTS,
    PHASE_KINDS,
    FitInputs,
    RosterChairs,
    left_out_by_chair,
    misses_a_conflict,
    note_ratings_set_aside,
    setup_digest,
)

# SQLite has one writer, and the receiver must not wait long for its turn.
_REPORTS_A_TRANSACTION = 10


@dataclass(frozen=True, slots=True)
class _StoredFit:
    venue_stats: VenueStats
    figures: tuple[tuple[ReportView, Figures], ...]
    """For every view in which reports are made, beginning with the whole one."""


_FIT = DerivedTable("baseline", _StoredFit)


class Reporter:
    """Runs the jobs that need the models. Each process has one, which keeps what it has loaded."""

    def __init__(self, store: Store, models: Models, pseudonyms: Pseudonyms) -> None:
        self._store, self._models, self._pseudonyms = store, models, pseudonyms
        self._fits: dict[str, tuple[FitInputs, _StoredFit]] = {}
        self._index_of = cache(partial(LiveIndex, store))

    def load_models(self) -> str:
        """Load the models, and return their versions."""
        return f"{self._models.text.version} {self._models.rebuttal.version}"

    def describe_device(self) -> str:
        return self._models.text.networks.place

    def fit(self, claim: Claim) -> None:
        name, models = claim.venue, self.load_models()
        with self._store.reading() as connection:
            # Counted first, so that whatever arrives during the fit makes the stored inputs look
            # behind.
            fit_inputs = FitInputs(
                at=datetime.now(UTC),
                models=models,
                setup=setup_digest(connection, name),
                counts=count_ever_stored(connection, name, PHASE_KINDS),
                versions=count_versions(connection, name),
                left_out=left_out_by_chair(connection, name, self._pseudonyms),
            )
            venue = replace(load_stored_venue(connection, name), now=fit_inputs.at)
        venue, _ = check_direction(venue)
        unreleased = frozenset(d.id for d in venue.papers if d.has_unreleased_decision)
        released = frozenset(d.id for d in venue.papers if d.decision) - unreleased
        fit_inputs = replace(
            fit_inputs, unreleased=unreleased, released=released, next_deadline=next_deadline(venue)
        )
        predictions, first_pass = PredictionCache(self._store, name), FirstPass()
        for batch in in_batches(venue):
            first_pass.add(read_papers(batch, self._models, predictions))
        left_out = fit_inputs.left_out
        venue_stats = fit_venue_stats(venue, first_pass.predictions, left_out[ALL_CHAIRS])
        fit = _StoredFit(venue_stats, _figures_by_view(venue, venue_stats.figures, left_out))
        self._index_of(name).replace_all(claim, first_pass.keys)
        predictions.forget_other_models([*models.split(), audit_model().version])
        predictions.forget_unused()
        with self._store.writing() as connection:
            if jobs.finish(connection, claim, claim.subjects):
                _FIT.put(connection, name, fit)
                FIT_INPUTS.put(connection, name, fit_inputs)
                # A report whose submission has gone meanwhile is removed by its job.
                everything = {
                    *stored_submission_ids(connection, name),
                    *reported_ids(connection, name),
                    *first_pass.keys,
                }
                jobs.mark(connection, name, JobKind.REPORT, everything, in_background=True)

    def report(self, claim: Claim) -> None:
        with self._store.reading() as connection:
            records = list(load_records(connection, claim.venue, claim.subjects))
            facts, config = load_setup(connection, claim.venue)
        present = assemble(records, facts, config)
        predictions = PredictionCache(self._store, claim.venue)
        usable = self._usable_fit(claim.venue)
        if usable is None:
            # The fit will make them due again. Meanwhile all workers can share the reading for it.
            read_papers(present, self._models, predictions)
            self._follow_with(claim, JobKind.FIT, lambda connection, name: True)
            return
        fit_inputs, fit = usable
        facts_with_scale = replace(
            facts, scale=facts.scale or fit.venue_stats.figures.parts[0].scale
        )
        seen = _as_seen(records, facts_with_scale, config)
        whole = seen[Audience.PROGRAM_CHAIRS]
        if facts.scale is None and self._doubts_scale(claim.venue, whole, fit_inputs):
            # This can't wait for the end of a burst, whose later batches would see no need.
            self._mark(claim.venue, JobKind.FIT)
            return
        index = self._index_of(claim.venue).update(claim, index_keys(present.papers, predictions))
        similarity = compare(whole.papers, index, audit_lexicon())
        reports = self._assess(self._staffed(claim.venue, seen), fit, predictions, similarity)
        if fit_inputs.misses_a_release(whole.papers):
            self._mark(claim.venue, JobKind.FIT)
        conflicts_changed = partial(misses_a_conflict, pseudonyms=self._pseudonyms)
        self._follow_with(claim, JobKind.FIT, conflicts_changed)
        self._follow_with(claim, JobKind.FIT, fit_inputs.is_outgrown)
        self._save(claim, reports)
        mark_outdated_analyses(self._store, claim.venue, self._pseudonyms)

    def _staffed(self, name: str, seen: dict[Audience, Venue]) -> dict[Audience, Venue]:
        with self._store.reading() as connection:
            staffing = RosterChairs(load_roster(connection, name).values(), self._pseudonyms)
        return {audience: staffing.applied_to(venue) for audience, venue in seen.items()}

    def _assess(
        self,
        seen: dict[Audience, Venue],
        fit: _StoredFit,
        predictions: PredictionCache,
        similarity: Mapping[str, Similarity],
    ) -> dict[ReportView, dict[str, Report]]:
        """Make the reports of every view. Views that agree on a submission share its report."""
        reports: dict[ReportView, dict[str, Report]] = {}
        for view, figures in fit.figures:
            venue = seen[view.audience]
            alike = [reports[v] for v, other in fit.figures if v in reports and other == figures]
            own = {
                paper.id: report
                for paper in venue.papers
                for made in alike
                if (report := made.get(paper.id)) and report.paper == paper
            }
            if rest := tuple(paper for paper in venue.papers if paper.id not in own):
                venue_stats = replace(fit.venue_stats, figures=figures)
                new = assess(
                    replace(venue, papers=rest), venue_stats, self._models, predictions, similarity
                )
                own |= {report.paper.id: report for report in new}
            reports[view] = own
        return reports

    def _usable_fit(self, name: str) -> tuple[FitInputs, _StoredFit] | None:
        models = self.load_models()
        with self._store.reading() as connection:
            fit_inputs = FIT_INPUTS.get(connection, name)
            if not fit_inputs or (fit_inputs.models, fit_inputs.setup) != (
                models,
                setup_digest(connection, name),
            ):
                return None
            if not _FIT.is_current(connection, name):
                return None
            if name not in self._fits or self._fits[name][0] != fit_inputs:
                if (fit := _FIT.get(connection, name)) is None:
                    return None
                self._fits[name] = fit_inputs, fit
        return self._fits[name]

    def _doubts_scale(self, name: str, venue: Venue, fit_inputs: FitInputs) -> bool:
        """A rating that the inferred scale lacks may show that the inference was wrong."""
        reviews = (thread.review for thread in venue.threads())
        ratings = {rating for one in reviews for rating in (one.rating, one.rating_set_aside)}
        if ratings <= {None, *venue.scale.values}:
            return False
        with self._store.reading() as connection:
            return fit_inputs.is_behind(connection, name)

    def _save(self, claim: Claim, reports: dict[ReportView, dict[str, Report]]) -> None:
        whole = reports[WHOLE]
        with self._store.reading() as connection:
            lapsed = lapsed_marks(connection, claim.venue, reports)
        if lapsed:
            with self._store.writing() as connection:
                remove_marks(connection, claim.venue, lapsed)
        for ids in batches(sorted(claim.subjects), _REPORTS_A_TRANSACTION):
            encoded = EncodedReports(reports, ids)
            with self._store.writing() as connection:
                held = jobs.finish(connection, claim, ids)
                made = encoded.replace(connection, claim.venue, held)
                note_ratings_set_aside(connection, claim.venue, held, [whole[id] for id in made])
                if POSTING.get(connection, claim.venue):
                    jobs.mark(connection, claim.venue, JobKind.POST, made)

    def _follow_with(
        self, claim: Claim, kind: JobKind, is_needed: Callable[[Connection, str], bool]
    ) -> None:
        """Venue-wide work waits for the end of a burst, or it would be done again and again."""
        name = claim.venue
        with self._store.reading() as connection:
            # A fit ends by making every submission due, so its need is then judged afresh.
            is_fitting = jobs.is_pending(connection, name, JobKind.FIT)
            is_busy = is_fitting or jobs.is_due(connection, JobKind.REPORT, name)
            if is_busy or not is_needed(connection, name):
                return
        self._mark(name, kind)

    def _mark(self, name: str, kind: JobKind) -> None:
        with self._store.writing() as connection:
            # The venue may have been purged in the meantime.
            if is_stored(connection, name):
                jobs.mark(connection, name, kind)


def _figures_by_view(
    venue: Venue, whole: Figures, left_out: Mapping[str, frozenset[str]]
) -> tuple[tuple[ReportView, Figures], ...]:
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


def _as_seen(
    records: list[AnyRecord], facts: VenueFacts, config: VenueConfig
) -> dict[Audience, Venue]:
    """Assemble the submissions for each audience, from the notes that it may read."""
    whole = assemble(records, facts, config)
    seen = dict.fromkeys(Audience, whole)
    for audience in (Audience.SENIOR_AREA_CHAIRS, Audience.AREA_CHAIRS):
        if (readable := readable_by(audience, records)) != records:
            seen[audience] = assemble(readable, facts, config)
    return seen
