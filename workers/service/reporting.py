"""The jobs that need the models: fitting a venue, and reporting on its due submissions."""

from collections.abc import Callable
from datetime import UTC, datetime

from sqlalchemy import Connection

from ...core.codec import encode
from ...core.reports import Report
from ...core.store import jobs
from ...core.store.cache import ReadingCache
from ...core.store.database import Store, batches
from ...core.store.jobs import Claim, JobKind
from ...core.store.records import count_ever_stored, count_versions, stored_submission_ids
from ...core.store.shelves import Shelf
from ...core.store.venues import is_stored, load_setup, load_stored_venue
from ...core.venue import Venue
from ...plugin.desk import ENTRIES, REPORTS
from ...plugin.openreview.forum import POSTING
from ..models import Models
from ..pipeline import Baseline, assess, fit_baseline, read_ahead
from .analyzing import has_new_decisions
from .fits import FIT_STAMP, FitStamp, setup_digest

# SQLite has one writer, and the receiver must not wait long for its turn.
_REPORTS_A_TRANSACTION = 10

_BASELINE = Shelf("baseline", Baseline)


class Reporter:
    """One for each process, so that the models are loaded and a baseline is decoded only once."""

    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models = store, models
        self._baselines: dict[str, tuple[FitStamp, Baseline]] = {}

    def load_models(self) -> str:
        """Returns their versions."""
        return f"{self._models.text.version} {self._models.rebuttal.version}"

    def fit(self, claim: Claim) -> None:
        name, models = claim.venue, self.load_models()
        with self._store.reading() as connection:
            # Counted first, so that whatever arrives during the fit makes the stamp look behind.
            stamp = FitStamp(
                at=datetime.now(UTC),
                models=models,
                setup=setup_digest(connection, name),
                counts=count_ever_stored(connection, name),
                versions=count_versions(connection, name),
            )
            venue = load_stored_venue(connection, name)
        baseline = fit_baseline(venue, self._models, ReadingCache(self._store, name))
        with self._store.writing() as connection:
            if jobs.finish(connection, claim, claim.subjects):
                _BASELINE.put(connection, name, baseline)
                FIT_STAMP.put(connection, name, stamp)
                everything = stored_submission_ids(connection, name)
                jobs.mark(connection, name, JobKind.REPORT, everything, in_background=True)

    def report(self, claim: Claim) -> None:
        cache = ReadingCache(self._store, claim.venue)
        with self._store.reading() as connection:
            venue = load_stored_venue(connection, claim.venue, claim.subjects)
        fit = self._usable_fit(claim.venue)
        if fit is None:
            # The fit will make them due again. Meanwhile all workers can share the reading for it.
            read_ahead(venue, self._models, cache)
            self._follow_with(claim, JobKind.FIT, lambda connection, name: True)
            return
        stamp, baseline = fit
        if self._is_off_scale(claim.venue, venue, baseline):
            # This can't wait for the end of a burst, whose later batches would see no need.
            self._mark(claim.venue, JobKind.FIT)
            return
        reports = list(assess(venue, baseline, self._models, cache))
        self._follow_with(claim, JobKind.FIT, stamp.is_outgrown)
        self._save(claim, reports)
        self._follow_with(claim, JobKind.ANALYZE, has_new_decisions)

    def _usable_fit(self, name: str) -> tuple[FitStamp, Baseline] | None:
        models = self.load_models()
        with self._store.reading() as connection:
            stamp = FIT_STAMP.get(connection, name)
            if not stamp or (stamp.models, stamp.setup) != (models, setup_digest(connection, name)):
                return None
            if name not in self._baselines or self._baselines[name][0] != stamp:
                if (baseline := _BASELINE.get(connection, name)) is None:
                    return None
                self._baselines[name] = stamp, baseline
        return self._baselines[name]

    def _is_off_scale(self, name: str, venue: Venue, baseline: Baseline) -> bool:
        """A rating that the inferred scale lacks shows that the inference was wrong."""
        with self._store.reading() as connection:
            is_inferred = load_setup(connection, name)[0].scale is None
        ratings = {rating for dossier in venue.dossiers for rating in dossier.ratings}
        values = {value for part in baseline.parts for value in part.scale.values}
        return is_inferred and not ratings <= values

    def _save(self, claim: Claim, reports: list[Report]) -> None:
        by_id = {report.dossier.id: report for report in reports}
        for ids in batches(sorted(claim.subjects), _REPORTS_A_TRANSACTION):
            encoded = {id: encode(by_id[id]) for id in ids if id in by_id}
            with self._store.writing() as connection:
                held = jobs.finish(connection, claim, ids)
                made = held & encoded.keys()
                REPORTS.put_encoded(connection, claim.venue, {id: encoded[id] for id in made})
                ENTRIES.put_many(connection, claim.venue, {id: by_id[id].entry() for id in made})
                REPORTS.remove(connection, claim.venue, held - made)
                ENTRIES.remove(connection, claim.venue, held - made)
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
