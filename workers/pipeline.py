"""From a venue to its reports. One-shot commands and Celery tasks both call these functions.

`fit_baseline` looks at the whole venue. `assess` needs only that baseline and the submissions at
hand, so one new review renews one report and shifts no other.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from ..analytics.cycle.paperwork import paperwork_of
from ..analytics.cycle.scorecards.conduct import conduct_of
from ..analytics.triage.calibration import Calibration, calibrate
from ..analytics.triage.flags import raise_flags
from ..analytics.triage.standards import Standards
from ..core.likeness import Likeness
from ..core.progress import Progress, silent
from ..core.readings import TextReading
from ..core.rebuttals import Critique, Forecast, ResponseReading
from ..core.records import Review
from ..core.reports import Findings, Report
from ..core.scales import Scale
from ..core.store.cache import ReadingCache
from ..core.store.database import batches
from ..core.venue import Dossier, Thread, Venue
from ..model.audit.likeness.comparison import compare, index_venue
from ..model.audit.wording.checks import find_remarks
from ..model.brief.selection import write_brief
from ..model.models import Models
from ..model.rebuttal.answers.edits import explains_change
from ..model.rebuttal.answers.outline import outline
from ..model.rebuttal.forecast.norms import Norms, fit_norms
from ..model.rebuttal.rebuttal_model import load_rebuttal_model
from ..model.rebuttal.scoring.lexicon import Lexicon
from ..model.text.excerpts import as_read
from ..model.text.parts import FormText
from ..model.venue_fit.fit import VenueFit, fit_venue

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
    released_standards: Standards | None = None
    """From released decisions alone. None unless the others make a difference."""
    calibration: Calibration | None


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

    def as_released(self) -> "Baseline":
        """For chairs who may not see every decision, since the line would give them away."""
        parts = (replace(p, standards=p.released_standards or p.standards) for p in self.parts)
        return replace(self, parts=tuple(parts))


def fit_baseline(
    venue: Venue, models: Models, cache: ReadingCache, progress: Progress = silent
) -> Baseline:
    advance = progress("Reading reviews", sum(len(d.threads) for d in venue.dossiers))
    parts = []
    for part in venue.by_scale() or [venue]:
        excerpts = as_read(part)
        current: dict[str, TextReading] = {}
        earlier: dict[str, TextReading] = {}
        paper_scores: dict[str, float] = {}
        for dossiers in batches(excerpts.dossiers, _SUBMISSIONS_AT_ONCE):
            read = _read_reviews(dossiers, models, cache)
            current |= read.current
            earlier |= read.earlier
            paper_scores |= read.paper_scores
            advance(sum(len(dossier.threads) for dossier in dossiers))
        standards = Standards.of(part)
        parts.append(
            ScaleBaseline(
                scale=part.scale,
                tracks=frozenset(dossier.submission.track for dossier in part.dossiers),
                fit=fit_venue(part, current, paper_scores),
                norms=fit_norms(excerpts, earlier),
                standards=standards,
                released_standards=_released_standards(part, standards),
                calibration=calibrate(part),
            )
        )
    return Baseline(
        parts=tuple(parts),
        confidence_scale=venue.confidence_scale,
        rebuttal_open=venue.rebuttal_open,
    )


def _released_standards(venue: Venue, whole: Standards) -> Standards | None:
    if not any(dossier.has_unreleased_decision for dossier in venue.dossiers):
        return None
    seen = (replace(d, decision=None) if d.has_unreleased_decision else d for d in venue.dossiers)
    released = Standards.of(replace(venue, dossiers=tuple(seen)))
    return None if released == whole else released


def assess(
    venue: Venue,
    baseline: Baseline,
    models: Models,
    cache: ReadingCache,
    likeness: Mapping[str, Likeness] | None = None,
) -> Iterator[Report]:
    """A report for each of `venue`'s dossiers, which may be any few of the baseline's venue.

    `likeness` is what comparing its reviews with the whole venue has found, by review id.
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
            yield from _assess_batch(batch, part, models, cache, likeness or {})


@functools.cache
def audit_lexicon() -> Lexicon:
    """Always the shipped one, for which the audit's thresholds were set."""
    return load_rebuttal_model().scorers.lexicon


def compare_reviews(venue: Venue, progress: Progress = silent) -> dict[str, Likeness]:
    """For a whole venue in memory. The service keeps its index in the store."""
    advance = progress("Comparing reviews", len(venue.dossiers))
    index = index_venue(venue.dossiers, audit_lexicon())
    found: dict[str, Likeness] = {}
    for dossiers in batches(venue.dossiers, _SUBMISSIONS_AT_ONCE):
        found |= compare(dossiers, index, audit_lexicon())
        advance(len(dossiers))
    return found


def read_ahead(venue: Venue, models: Models, cache: ReadingCache) -> None:
    """Only fills the cache, so that several workers can share the reading before a first fit."""
    _read_reviews(as_read(venue).dossiers, models, cache)


@dataclass(frozen=True, slots=True)
class _Readings:
    """By review id or submission id. What has no text is left out."""

    current: dict[str, TextReading]
    earlier: dict[str, TextReading]
    """Of the state that a forecast may read."""
    paper_scores: dict[str, float]


def _read_reviews(dossiers: Sequence[Dossier], models: Models, cache: ReadingCache) -> _Readings:
    def read(reviews: Mapping[str, Review | None]) -> dict[str, TextReading]:
        texts = {key: FormText.of(r) for key, r in reviews.items() if r and r.sections}
        if not texts:
            return {}
        return cache.read(texts, TextReading, models.text.version, models.text.read)

    threads = [thread for dossier in dossiers for thread in dossier.threads]
    current = read({thread.id: thread.review for thread in threads})
    earlier = read({thread.id: thread.forecast_basis for thread in threads})
    panels = {
        dossier.id: panel
        for dossier in dossiers
        if (panel := [current[thread.id] for thread in dossier.threads if thread.id in current])
    }
    scores = models.text.paper_scores(list(panels.values())).tolist() if panels else []
    return _Readings(current, earlier, dict(zip(panels, scores, strict=True)))


def _review_texts(threads: Sequence[Thread]) -> dict[str, str]:
    return {thread.id: thread.review.text for thread in threads if thread.review.sections}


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
) -> Iterator[Report]:
    rebuttal, fit = models.rebuttal, baseline.fit
    excerpts = as_read(venue)
    threads = list(excerpts.threads())
    read = _read_reviews(excerpts.dossiers, models, cache)
    reviews = _review_texts(threads)
    comments = {comment.id: comment.text for thread in threads for comment in thread.responses}
    # On matrices as small as these, more threads only wait for each other.
    with threadpool_limits(1, "blas"):
        critiques = cache.read(reviews, Critique, rebuttal.version, rebuttal.read_reviews)
        responses = cache.read(comments, ResponseReading, rebuttal.version, rebuttal.read_responses)
        outlines = {thread.id: outline(thread) for thread in threads}
        coverage = rebuttal.cover(threads, critiques, responses, outlines)
        briefs = {
            dossier.id: write_brief(
                dossier, outlines, critiques, coverage, rebuttal.scorers.lexicon
            )
            for dossier in excerpts.dossiers
        }
        forecasts: dict[str, Forecast] = {}
        for phase in _by_phase(excerpts):
            forecasts |= rebuttal.forecast(phase, baseline.norms, responses, read.earlier)

    remarks = {t.id: find_remarks(d, t) for d in excerpts.dossiers for t in d.threads}

    def findings(standards: Standards, thread: Thread) -> Findings:
        reading, line = read.current.get(thread.id), standards.decided_line
        return Findings(
            reading=reading,
            text_rating=fit.judge(thread.review, reading, line) if reading else None,
            critique=critiques.get(thread.id),
            coverage=coverage.get(thread.id),
            forecast=forecasts.get(thread.id),
            change_is_explained=not thread.change or explains_change(thread),
            remarks=remarks[thread.id],
            likeness=likeness.get(thread.id, Likeness()),
        )

    for dossier in venue.dossiers:
        standards = baseline.standards.in_track(dossier.submission.track)
        acceptance = fit.acceptance(read.paper_scores.get(dossier.id), dossier.ratings)
        is_open, assumed_line = venue.is_rebuttal_open_for(dossier), standards.line
        report = Report(
            venue_name=venue.name,
            dossier=dossier,
            findings={thread.id: findings(standards, thread) for thread in dossier.threads},
            line=standards.decided_line,
            accept_rate=venue.config.accept_rate,
            rebuttal_open=is_open,
            rebuttal_over=not is_open and standards.has_outcomes,
            acceptance=acceptance if venue.config.show_acceptance else None,
            crossing=rebuttal.crossing(dossier, forecasts, assumed_line) if assumed_line else None,
            panel=baseline.calibration.panel(dossier) if baseline.calibration else None,
            brief=briefs[dossier.id],
            confidence_direction=venue.confidence_scale.direction if venue.confidence_scale else 1,
        )
        report = replace(report, paperwork=paperwork_of(report, standards, venue.config))
        if venue.config.scorecards:
            report = replace(report, conduct=conduct_of(report, standards, baseline.calibration))
        yield replace(report, flags=raise_flags(report, standards))
