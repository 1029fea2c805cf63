"""The jobs that need the models: fitting a venue, and reporting on its due submissions."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from ...analytics.triage.phase import next_deadline
from ...core.assembly import assemble
from ...core.config import VenueConfig
from ...core.permissions import readable_by
from ...core.pseudonyms import Pseudonyms
from ...core.records import AnyRecord, Audience, VenueFacts
from ...core.reports import Report
from ...core.store import jobs
from ...core.store.cache import ReadingCache
from ...core.store.database import Store, batches
from ...core.store.jobs import Claim, JobKind
from ...core.store.records import (
    count_ever_stored,
    count_versions,
    load_records,
    stored_submission_ids,
)
from ...core.store.shelves import DerivedShelf
from ...core.store.venues import is_stored, load_setup, load_stored_venue
from ...core.venue import Venue
from ...model.models import Models
from ...plugin.chairs.desk import ROSTER
from ...plugin.chairs.handling import HANDLED, lapsed_marks
from ...plugin.chairs.stored_reports import ENTRIES, EncodedReports
from ...plugin.openreview.forum import POSTING
from ..pipeline import Baseline, assess, fit_baseline, read_ahead
from .auditing import compare_stored, update_index
from .fits import FIT_STAMP, PHASE_KINDS, FitStamp, has_new_decisions, setup_digest
from .staffing import Staffing
from .unread import note_ratings_set_aside

# SQLite has one writer, and the receiver must not wait long for its turn.
_REPORTS_A_TRANSACTION = 10

_BASELINE = DerivedShelf("baseline", Baseline)


class Reporter:
    """One for each process, so that the models are loaded and a baseline is decoded only once."""

    def __init__(self, store: Store, models: Models, pseudonyms: Pseudonyms | None = None) -> None:
        """Without `pseudonyms`, reports name only the area chairs whom the platform does."""
        self._store, self._models, self._pseudonyms = store, models, pseudonyms
        self._baselines: dict[str, tuple[FitStamp, Baseline]] = {}

    def load_models(self) -> str:
        """Returns their versions."""
        return f"{self._models.text.version} {self._models.rebuttal.version}"

    def describe_device(self) -> str:
        return self._models.text.networks.place

    def fit(self, claim: Claim) -> None:
        name, models = claim.venue, self.load_models()
        with self._store.reading() as connection:
            # Counted first, so that whatever arrives during the fit makes the stamp look behind.
            stamp = FitStamp(
                at=datetime.now(UTC),
                models=models,
                setup=setup_digest(connection, name),
                counts=count_ever_stored(connection, name, PHASE_KINDS),
                versions=count_versions(connection, name),
            )
            venue = replace(load_stored_venue(connection, name), now=stamp.at)
        unreleased = frozenset(d.id for d in venue.dossiers if d.has_unreleased_decision)
        stamp = replace(stamp, unreleased=unreleased, next_deadline=next_deadline(venue))
        cache = ReadingCache(self._store, name)
        baseline = fit_baseline(venue, self._models, cache)
        cache.forget_other_models(models.split())
        cache.forget_unused()
        with self._store.writing() as connection:
            if jobs.finish(connection, claim, claim.subjects):
                _BASELINE.put(connection, name, baseline)
                FIT_STAMP.put(connection, name, stamp)
                # A report whose submission has gone meanwhile is removed by its job.
                everything = {
                    *stored_submission_ids(connection, name),
                    *ENTRIES.keys(connection, name),
                }
                jobs.mark(connection, name, JobKind.REPORT, everything, in_background=True)

    def report(self, claim: Claim) -> None:
        with self._store.reading() as connection:
            records = list(load_records(connection, claim.venue, claim.subjects))
            facts, config = load_setup(connection, claim.venue)
        present = assemble(records, facts, config)
        update_index(self._store, claim.venue, claim.subjects, present.dossiers)
        fit = self._usable_fit(claim.venue)
        if fit is None:
            # The fit will make them due again. Meanwhile all workers can share the reading for it.
            read_ahead(present, self._models, ReadingCache(self._store, claim.venue))
            self._follow_with(claim, JobKind.FIT, lambda connection, name: True)
            return
        stamp, baseline = fit
        released = baseline.as_released()
        facts_with_scale = replace(facts, scale=facts.scale or baseline.parts[0].scale)
        views = _views(records, facts_with_scale, config, all_differ=released != baseline)
        whole = views[Audience.PROGRAM_CHAIRS]
        if facts.scale is None and self._doubts_scale(claim.venue, whole, stamp):
            # This can't wait for the end of a burst, whose later batches would see no need.
            self._mark(claim.venue, JobKind.FIT)
            return
        reports = self._assess(claim.venue, self._staffed(claim.venue, views), baseline, released)
        if stamp.misses_a_release(whole.dossiers):
            self._follow_with(claim, JobKind.FIT, lambda connection, name: True)
        self._follow_with(claim, JobKind.FIT, stamp.is_outgrown)
        self._save(claim, reports)
        self._follow_with(claim, JobKind.ANALYZE, has_new_decisions)

    def _staffed(self, name: str, views: dict[Audience, Venue]) -> dict[Audience, Venue]:
        if self._pseudonyms is None:
            return views
        with self._store.reading() as connection:
            staffing = Staffing(ROSTER.all(connection, name).values(), self._pseudonyms)
        return {audience: staffing.applied_to(venue) for audience, venue in views.items()}

    def _assess(
        self, name: str, views: dict[Audience, Venue], whole: Baseline, released: Baseline
    ) -> dict[Audience, dict[str, Report]]:
        cache = ReadingCache(self._store, name)
        likeness = compare_stored(self._store, name, views[Audience.PROGRAM_CHAIRS].dossiers)
        reports: dict[Audience, dict[str, Report]] = {}
        for audience, venue in views.items():
            baseline = whole if audience is Audience.PROGRAM_CHAIRS else released
            # What is hidden from area chairs is often hidden from the senior ones too.
            is_alike = venue == views.get(Audience.SENIOR_AREA_CHAIRS)
            alike = reports.get(Audience.SENIOR_AREA_CHAIRS) if is_alike else None
            made = assess(venue, baseline, self._models, cache, likeness)
            reports[audience] = alike or {report.dossier.id: report for report in made}
        return reports

    def _usable_fit(self, name: str) -> tuple[FitStamp, Baseline] | None:
        models = self.load_models()
        with self._store.reading() as connection:
            stamp = FIT_STAMP.get(connection, name)
            if not stamp or (stamp.models, stamp.setup) != (models, setup_digest(connection, name)):
                return None
            if not _BASELINE.is_current(connection, name):
                return None
            if name not in self._baselines or self._baselines[name][0] != stamp:
                if (baseline := _BASELINE.get(connection, name)) is None:
                    return None
                self._baselines[name] = stamp, baseline
        return self._baselines[name]

    def _doubts_scale(self, name: str, venue: Venue, stamp: FitStamp) -> bool:
        """A rating that the inferred scale lacks may show that the inference was wrong."""
        reviews = (thread.review for thread in venue.threads())
        ratings = {rating for one in reviews for rating in (one.rating, one.rating_set_aside)}
        if ratings <= {None, *venue.scale.values}:
            return False
        with self._store.reading() as connection:
            return stamp.is_behind(connection, name)

    def _save(self, claim: Claim, reports: dict[Audience, dict[str, Report]]) -> None:
        whole = reports[Audience.PROGRAM_CHAIRS]
        with self._store.reading() as connection:
            lapsed = lapsed_marks(connection, claim.venue, reports)
        if lapsed:
            with self._store.writing() as connection:
                HANDLED.remove(connection, claim.venue, lapsed)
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


def _views(
    records: list[AnyRecord], facts: VenueFacts, config: VenueConfig, *, all_differ: bool
) -> dict[Audience, Venue]:
    """The submissions as program chairs see them, and those of which other chairs see less."""
    whole = assemble(records, facts, config)
    views, dossiers = {Audience.PROGRAM_CHAIRS: whole}, {d.id: d for d in whole.dossiers}
    for audience in (Audience.SENIOR_AREA_CHAIRS, Audience.AREA_CHAIRS):
        if (readable := readable_by(audience, records)) != records or all_differ:
            venue = assemble(readable, facts, config)
            lesser = (d for d in venue.dossiers if all_differ or d != dossiers.get(d.id))
            views[audience] = replace(venue, dossiers=tuple(lesser))
    return views
