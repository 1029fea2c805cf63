"""The jobs that need the models: fitting a venue, and reporting on its due submissions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial

from sqlalchemy import Connection

from ...analytics.triage.ranking import rank
from ...analytics.triage.thresholds import next_deadline
from ...core.assembly import join
from ...core.db import jobs
from ...core.db.accounts import load_roster
from ...core.db.cache import PredictionCache
from ...core.db.database import Store, batches
from ...core.db.jobs import Claim, JobKind
from ...core.db.phrases import load_phrases
from ...core.db.venues import (
    count_ever_stored,
    count_versions,
    load_in_batches,
    load_records,
    load_setup,
    stored_submission_ids,
)
from ...core.identifiers import Pseudonyms
from ...core.permissions import Rights
from ...core.records import Audience
from ...core.report import Report
from ...core.venue import Venue
from ...model.audit.planted_phrases import with_planted_phrases
from ...model.audit.similarity import compare
from ...model.models import Models
from ...plugin.ingest.direction_check import check_stored_direction
from ...plugin.openreview.posting import POSTING
from ...plugin.service.handled_flags import lapsed_marks, remove_marks
from ...plugin.service.stored_analyses import mark_outdated_analyses
from ...plugin.service.stored_reports import (
    ALL_CHAIRS,
    WHOLE,
    EncodedReports,
    ReportView,
    entries_for,
    reported_ids,
)
from ...plugin.service.venue_state import (
    FIT_INPUTS,
    PHASE_KINDS,
    FitInputs,
    RosterChairs,
    ask_for_fit,
    left_out_by_chair,
    lock_venue,
    misses_a_conflict,
    note_ratings_set_aside,
    setup_digest,
)
from ..pipeline import (
    Figures,
    FirstPass,
    assess,
    assess_ahead,
    audit_lexicon,
    audit_model,
    fit_venue_stats,
    in_batches,
    index_keys,
    read_ahead,
    read_papers,
)
from .figures import STORED_FIT, StoredFit, as_each_audience_sees, figures_by_view, reports_by_view
from .indexing import LiveIndex

# SQLite has one writer, and the receiver must not wait long for its turn.
_REPORTS_A_TRANSACTION = 10
# About what one worker gets through in the time that another takes for the fit.
_SHARE_ASSESSED_AHEAD = 0.1


class Reporter:
    """Runs the jobs that need the models. Each process has one, which keeps what it has loaded."""

    def __init__(self, store: Store, models: Models, pseudonyms: Pseudonyms) -> None:
        self._store, self._models, self._pseudonyms = store, models, pseudonyms
        self._fits: dict[str, tuple[FitInputs, StoredFit]] = {}
        self._index_of = cache(partial(LiveIndex, store))

    def load_models(self) -> str:
        """Load the models, and return their versions."""
        return f"{self._models.text.version} {self._models.rebuttal.version}"

    def describe_device(self) -> str:
        return self._models.text.networks.place

    def fit(self, claim: Claim) -> None:
        """Fit the venue stats, and make every report due: first the missing, then the urgent."""
        name, models = claim.venue, self.load_models()
        predictions = PredictionCache(self._store, name)
        # After a failure this would go round in circles, as those jobs end by asking for a fit.
        if claim.attempts == 1 and self._usable_fit(name) is None:
            self._occupy_other_workers(claim)
        with self._store.reading() as connection:
            # Counted first, so that what arrives during the fit counts as newer than the fit.
            fit_inputs = FitInputs(
                at=datetime.now(UTC),
                models=models,
                setup=setup_digest(connection, name),
                counts=count_ever_stored(connection, name, PHASE_KINDS),
                versions=count_versions(connection, name),
                left_out=left_out_by_chair(connection, name, self._pseudonyms),
            )
        first_pass, parts = FirstPass(), []
        for part in load_in_batches(self._store, name):
            for batch in in_batches(part):
                first_pass.add(read_papers(batch, self._models, predictions))
            parts.append(part.without_texts())
        venue = check_stored_direction(self._store, name, replace(join(parts), now=fit_inputs.at))
        unreleased = frozenset(d.id for d in venue.papers if d.has_unreleased_decision)
        released = frozenset(d.id for d in venue.papers if d.decision) - unreleased
        fit_inputs = replace(
            fit_inputs, unreleased=unreleased, released=released, next_deadline=next_deadline(venue)
        )
        left_out = fit_inputs.left_out
        venue_stats = fit_venue_stats(venue, first_pass, left_out[ALL_CHAIRS])
        fit = StoredFit(venue_stats, figures_by_view(venue, venue_stats.figures, left_out))
        self._index_of(name).replace_all(claim, first_pass.keys)
        predictions.forget_other_models([*models.split(), audit_model().version])
        predictions.forget_unused()
        with self._store.reading() as connection:
            listed = dict.fromkeys(_by_urgency(connection, name))
        order = [*(paper.id for paper in venue.papers if paper.id not in listed), *listed]
        with self._store.writing() as connection:
            if lock_venue(connection, claim) and jobs.finish(connection, claim, claim.subjects):
                STORED_FIT.put(connection, name, fit)
                FIT_INPUTS.put(connection, name, fit_inputs)
                # A report whose submission has gone meanwhile is removed by its job.
                ids = {*order, *stored_submission_ids(connection, name)}
                ids |= reported_ids(connection, name)
                jobs.mark(connection, name, JobKind.REPORT, ids, in_background=True, first=order)

    def report(self, claim: Claim) -> None:
        """Make and store the claimed submissions' reports, in every view."""
        with self._store.reading() as connection:
            records = list(load_records(connection, claim.venue, claim.subjects))
            facts, config = load_setup(connection, claim.venue)
            staffing = RosterChairs(load_roster(connection, claim.venue).values(), self._pseudonyms)
            phrases = load_phrases(connection, claim.venue, claim.subjects)
            is_fitting = jobs.is_pending(connection, claim.venue, JobKind.FIT)
        predictions = PredictionCache(self._store, claim.venue)
        usable, is_scale_inferred = self._usable_fit(claim.venue), facts.scale is None
        if usable and is_scale_inferred:
            facts = replace(facts, scale=usable[1].venue_stats.figures.parts[0].scale)
        seen = as_each_audience_sees(records, facts, config, staffing)
        for audience, venue in seen.items():
            may_see_them = Rights(audience=audience).can_view_planted_phrases()
            seen[audience] = with_planted_phrases(venue, phrases, may_see_them=may_see_them)
        whole = seen[Audience.PROGRAM_CHAIRS]
        if usable is None:
            # The fit will make them due again. Meanwhile all workers share what doesn't need it.
            (assess_ahead if is_fitting else read_ahead)(whole, self._models, predictions)
            self._fit_after_burst(claim.venue, lambda connection, name: True)
            return
        fit_inputs, fit = usable
        if is_scale_inferred and self._doubts_scale(claim.venue, whole, fit_inputs):
            # This can't wait for the end of a burst, whose later batches would see no need.
            ask_for_fit(self._store, claim.venue)
            return
        index = self._index_of(claim.venue).update(claim, index_keys(whole.papers, predictions))
        similarity = compare(whole.papers, index, audit_lexicon())

        def make(venue: Venue, figures: Figures) -> Iterator[Report]:
            venue_stats = replace(fit.venue_stats, figures=figures)
            return assess(venue, venue_stats, self._models, predictions, similarity)

        reports = reports_by_view(seen, fit.figures, make)
        if fit_inputs.misses_a_release(whole.papers):
            ask_for_fit(self._store, claim.venue)
        conflicts_changed = partial(misses_a_conflict, pseudonyms=self._pseudonyms)
        self._fit_after_burst(claim.venue, conflicts_changed)
        self._fit_after_burst(claim.venue, fit_inputs.is_outgrown)
        self._save(claim, reports)
        mark_outdated_analyses(self._store, claim.venue, self._pseudonyms)

    def _occupy_other_workers(self, claim: Claim) -> None:
        """Have the most urgent submissions assessed ahead, since no report can be made yet."""
        with self._store.reading() as connection:
            listed = _by_urgency(connection, claim.venue)
        if ids := listed[: int(_SHARE_ASSESSED_AHEAD * len(listed))]:
            with self._store.writing() as connection:
                if lock_venue(connection, claim):
                    jobs.mark(
                        connection, claim.venue, JobKind.REPORT, ids, in_background=True, first=ids
                    )

    def _usable_fit(self, name: str) -> tuple[FitInputs, StoredFit] | None:
        """Return the stored fit, unless it was made with other models, settings or code."""
        models = self.load_models()
        with self._store.reading() as connection:
            fit_inputs = FIT_INPUTS.get(connection, name)
            if not fit_inputs or (fit_inputs.models, fit_inputs.setup) != (
                models,
                setup_digest(connection, name),
            ):
                return None
            if not STORED_FIT.is_current(connection, name):
                return None
            if name not in self._fits or self._fits[name][0] != fit_inputs:
                if (fit := STORED_FIT.get(connection, name)) is None:
                    return None
                self._fits[name] = fit_inputs, fit
        return self._fits[name]

    def _doubts_scale(self, name: str, venue: Venue, fit_inputs: FitInputs) -> bool:
        """Tell whether a rating that is newer than the fit lies off the inferred scale."""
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

    def _fit_after_burst(self, name: str, is_needed: Callable[[Connection, str], bool]) -> None:
        """Ask for a fit if one is needed and no reports wait. Sooner, it would be done twice."""
        with self._store.reading() as connection:
            # A fit ends by making every submission due, so its need is then judged afresh.
            is_fitting = jobs.is_pending(connection, name, JobKind.FIT)
            is_busy = is_fitting or jobs.is_due(connection, JobKind.REPORT, name)
            if is_busy or not is_needed(connection, name):
                return
        ask_for_fit(self._store, name)


def _by_urgency(connection: Connection, venue: str) -> list[str]:
    """Return the ids of the submissions that are listed, the most urgent first."""
    entries = entries_for(connection, venue, dict.fromkeys(reported_ids(connection, venue), WHOLE))
    return [entry.submission_id for entry in rank(entries.values())]
