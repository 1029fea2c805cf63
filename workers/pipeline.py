"""From a venue to its reports. One-shot commands and Celery tasks both call these functions.

`fit_baseline` looks at the whole venue. `assess` needs only that baseline and the submissions at
hand, so one new review renews one report and shifts no other.
"""

import functools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from threadpoolctl import ThreadpoolController, threadpool_limits

from ..analytics.cycle.paperwork import paperwork_of
from ..analytics.cycle.scorecards.conduct import conduct_of
from ..analytics.triage.calibration import Calibration, calibrate
from ..analytics.triage.flags import raise_flags
from ..analytics.triage.silence import is_discussion_over
from ..analytics.triage.standards import Standards
from ..core.assembly import without_submissions
from ..core.likeness import Likeness
from ..core.progress import Progress, silent
from ..core.rebuttals import Forecast
from ..core.reports import Findings, MetaFindings, Report
from ..core.scales import Scale
from ..core.store.cache import ReadingCache
from ..core.store.database import batches
from ..core.venue import Dossier, Thread, Venue
from ..model.audit.wording.dissent import find_contradiction, find_reason
from ..model.models import Models
from ..model.rebuttal.answers.edits import explains_change
from ..model.rebuttal.forecast.norms import Norms, fit_norms
from ..model.rebuttal.rebuttal_model import RebuttalModel, load_rebuttal_model
from ..model.rebuttal.scoring.lexicon import Lexicon
from ..model.text.excerpts import as_read
from ..model.venue_fit.fit import VenueFit, fit_venue
from .perusal import Readings, peruse, read_responses, read_reviews

# Enough to fill the models' batches, and few enough that memory doesn't grow with the venue.
_SUBMISSIONS_AT_ONCE = 250


@dataclass(frozen=True, slots=True, kw_only=True)
class ScaleBaseline:
    """For the tracks that share one rating scale."""

    scale: Scale
    tracks: frozenset[str]
    fit: VenueFit
    norms: Norms
    standards: Standards
    calibration: Calibration | None


@dataclass(frozen=True, slots=True)
class Figures:
    """The venue-wide figures that chairs are shown, worked out from what some of them may see."""

    standards: tuple[Standards, ...]
    """One for each part of the baseline."""
    rebuttal_open: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Baseline:
    """All that a report takes from the rest of its venue. `core.codec` can store it."""

    parts: tuple[ScaleBaseline, ...]
    """Largest first."""
    confidence_scale: Scale | None
    rebuttal_open: bool

    def part_for(self, dossier: Dossier) -> ScaleBaseline:
        track = dossier.submission.track
        return next((part for part in self.parts if track in part.tracks), self.parts[0])

    @property
    def figures(self) -> Figures:
        return Figures(tuple(part.standards for part in self.parts), self.rebuttal_open)

    def figures_of(self, visible: Venue) -> Figures:
        """Work the figures out again from a part of the venue."""
        by_scale = {one.scale: one for one in visible.by_scale()}
        parts = (
            by_scale.get(part.scale) or replace(visible, scale=part.scale, dossiers=())
            for part in self.parts
        )
        return Figures(tuple(map(Standards.of, parts)), visible.rebuttal_open)

    def with_figures(self, figures: Figures) -> "Baseline":
        pairs = zip(self.parts, figures.standards, strict=True)
        parts = tuple(replace(part, standards=standards) for part, standards in pairs)
        return replace(self, parts=parts, rebuttal_open=figures.rebuttal_open)


def fit_baseline(
    venue: Venue,
    models: Models,
    cache: ReadingCache,
    progress: Progress = silent,
    left_out: Collection[str] = (),
) -> Baseline:
    """Read every review of the venue, and fit the baseline to them."""
    readings, advance = Readings(), progress("Reading reviews", len(venue.dossiers))
    for dossiers in batches(as_read(venue).dossiers, _SUBMISSIONS_AT_ONCE):
        readings.add(read_reviews(dossiers, models, cache).for_baseline())
        advance(len(dossiers))
    return baseline_from(venue, readings, left_out)


def baseline_from(venue: Venue, readings: Readings, left_out: Collection[str] = ()) -> Baseline:
    """Fit the baseline to reviews that have been read.

    All chairs share the forecasts, the chances of acceptance and the reviewers' leniency, so these
    don't learn from `left_out`: the submissions that must not show in some chair's figures.
    """
    # The order of a sum, and so its last bits, would vary with the number of threads.
    with threadpool_limits(1, "blas"):
        by_scale = venue.by_scale() or [venue]
        parts = tuple(_scale_baseline(part, readings, left_out) for part in by_scale)
    return Baseline(
        parts=parts, confidence_scale=venue.confidence_scale, rebuttal_open=venue.rebuttal_open
    )


def _scale_baseline(venue: Venue, readings: Readings, left_out: Collection[str]) -> ScaleBaseline:
    shared = without_submissions(venue, left_out) if left_out else venue
    return ScaleBaseline(
        scale=venue.scale,
        tracks=frozenset(dossier.submission.track for dossier in venue.dossiers),
        fit=fit_venue(venue, readings.current, readings.paper_scores, left_out),
        norms=fit_norms(as_read(shared), readings.earlier),
        standards=Standards.of(venue),
        calibration=calibrate(shared),
    )


def assess(
    venue: Venue,
    baseline: Baseline,
    models: Models,
    cache: ReadingCache,
    likeness: Mapping[str, Likeness] | None = None,
    paper_scores: Mapping[str, float] | None = None,
) -> Iterator[Report]:
    """A report for each of `venue`'s dossiers, which may be any few of the baseline's venue.

    `likeness` is what comparing its reviews with the whole venue has found, by review id.
    `paper_scores` saves working them out again, where `read_reviews` has just done so.
    """
    for part in baseline.parts:
        # A few dossiers can't tell the scale or the phase of the cycle; the baseline can.
        own = [replace(d, scale=part.scale) for d in venue.dossiers if baseline.part_for(d) is part]
        for dossiers in batches(own, _SUBMISSIONS_AT_ONCE):
            batch = replace(
                venue,
                dossiers=tuple(dossiers),
                scale=part.scale,
                confidence_scale=baseline.confidence_scale,
                rebuttal_open=baseline.rebuttal_open,
            )
            yield from _assess_batch(batch, part, models, cache, likeness or {}, paper_scores)


@functools.cache
def audit_model() -> RebuttalModel:
    """Always the shipped one, for whose lexicon the audit's thresholds were set."""
    return load_rebuttal_model()


def audit_lexicon() -> Lexicon:
    return audit_model().scorers.lexicon


def read_ahead(venue: Venue, models: Models, cache: ReadingCache) -> None:
    """Only fills the cache, so that several workers can share the reading before a first fit."""
    read_reviews(as_read(venue).dossiers, models, cache)


@functools.cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes milliseconds, which is too long to do for every batch."""
    return ThreadpoolController()


def audit_meta_review(
    dossier: Dossier, standards: Standards, likeness: Mapping[str, Likeness]
) -> MetaFindings:
    """It needs no model, and no model reads what it finds."""
    if (note := standards.meta_reviews.note_of(dossier)) is None:
        return MetaFindings()
    is_against = standards.goes_against(note.accepts, dossier)
    return MetaFindings(
        reason=find_reason(note.text, bool(note.accepts)) if is_against else None,
        contradiction=None if note.accepts is None else find_contradiction(note.text, note.accepts),
        likeness=likeness.get(note.id, Likeness()),
    )


def _by_phase(venue: Venue) -> Iterator[Venue]:
    for is_open in (True, False):
        if dossiers := [d for d in venue.dossiers if venue.is_rebuttal_open_for(d) is is_open]:
            yield replace(venue, dossiers=tuple(dossiers), rebuttal_open=is_open)


def _assess_batch(
    venue: Venue,
    baseline: ScaleBaseline,
    models: Models,
    cache: ReadingCache,
    likeness: Mapping[str, Likeness],
    paper_scores: Mapping[str, float] | None,
) -> Iterator[Report]:
    rebuttal, fit = models.rebuttal, baseline.fit
    excerpts = as_read(venue)
    read = read_reviews(excerpts.dossiers, models, cache, paper_scores)
    # On matrices as small as these, more threads only wait for each other.
    with _thread_pools().limit(limits=1, user_api="blas"):
        responses = read_responses(excerpts.dossiers, models, cache)
        perusals = peruse(excerpts.dossiers, responses, models, cache)
        forecasts: dict[str, Forecast] = {}
        for phase in _by_phase(excerpts):
            forecasts |= rebuttal.forecast(phase, baseline.norms, responses, read.earlier)

    def findings(standards: Standards, thread: Thread) -> Findings:
        reading, line = read.current.get(thread.id), standards.decided_line
        perusal = perusals[thread.review.submission_id]
        return Findings(
            reading=reading,
            text_rating=fit.judge(thread.review, reading, line, thread.earlier)
            if reading
            else None,
            critique=perusal.critiques.get(thread.id),
            coverage=perusal.coverage.get(thread.id),
            forecast=forecasts.get(thread.id),
            change_is_explained=not thread.change or explains_change(thread),
            remarks=perusal.remarks[thread.id],
            likeness=likeness.get(thread.id, Likeness()),
        )

    for dossier in venue.dossiers:
        standards = baseline.standards.in_track(dossier.submission.track)
        acceptance = fit.acceptance(read.paper_scores.get(dossier.id), dossier.ratings)
        has_ended = venue.config.rebuttal != "open" and is_discussion_over(dossier, standards)
        is_open = venue.is_rebuttal_open_for(dossier) and not has_ended
        assumed_line = standards.line
        report = Report(
            venue_name=venue.name,
            dossier=dossier,
            findings={thread.id: findings(standards, thread) for thread in dossier.threads},
            meta_findings=audit_meta_review(dossier, standards, likeness),
            line=standards.decided_line,
            accept_rate=venue.config.accept_rate,
            rebuttal_open=is_open,
            rebuttal_over=has_ended or (not is_open and standards.has_outcomes),
            acceptance=acceptance if venue.config.show_acceptance else None,
            crossing=rebuttal.crossing(dossier, forecasts, assumed_line) if assumed_line else None,
            panel=baseline.calibration.panel(dossier) if baseline.calibration else None,
            brief=perusals[dossier.id].brief,
            confidence_direction=venue.confidence_scale.direction if venue.confidence_scale else 1,
        )
        report = replace(report, paperwork=paperwork_of(report, standards, venue.config))
        if venue.config.scorecards:
            report = replace(report, conduct=conduct_of(report, standards, baseline.calibration))
        yield replace(report, flags=raise_flags(report, standards))
