"""Turns a venue into reports: text predictions, each paper's features, venue stats and flags."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from threadpoolctl import ThreadpoolController, threadpool_limits

from ..analytics.progress.scorecards import conduct_of
from ..analytics.progress.tasks import workflow_of
from ..analytics.triage.flags import raise_flags
from ..analytics.triage.reviewer_bias import ReviewerBias, fit_reviewer_bias
from ..analytics.triage.thresholds import FlagThresholds, is_discussion_over
from ..core.assembly import without_submissions
from ..core.audit import AuditFinding, Similarity
from ..core.briefs import Brief
from ..core.codec import code_revision, digest, encode
from ..core.db.cache import PredictionCache
from ..core.db.database import batches
from ..core.predictions import Coverage, Critique, Forecast, ResponseScores, TextPrediction
from ..core.progress_callback import Progress, silent
from ..core.records import Review
from ..core.report import MetaFindings, Report, ReviewFindings
from ..core.scales import Scale
from ..core.venue import Paper, Thread, Venue
from ..model.audit.wording import check_wording, find_contradiction, find_dissent
from ..model.brief.selection import write_brief
from ..model.models import Models
from ..model.rebuttal.answers.edits import explains_change
from ..model.rebuttal.answers.outline import outline
from ..model.rebuttal.features import RebuttalStats, fit_rebuttal_stats
from ..model.rebuttal.rebuttal_model import RebuttalModel, load_rebuttal_model
from ..model.text.lexicon import Lexicon
from ..model.text.sentences import FormText, as_read
from ..model.venue_fit.fit import VenueFit, fit_venue

# What the models make of submissions without knowing the rest of their venue. It is all cached.


@dataclass(slots=True)
class TextPredictions:
    """By review id or submission id. What has no text is left out."""

    current: dict[str, TextPrediction] = field(default_factory=dict)
    earlier: dict[str, TextPrediction] = field(default_factory=dict)
    """Of the state that a forecast may read."""
    paper_scores: dict[str, float] = field(default_factory=dict)

    def add(self, other: "TextPredictions") -> None:
        self.current |= other.current
        self.earlier |= other.earlier
        self.paper_scores |= other.paper_scores

    def for_venue_stats(self) -> "TextPredictions":
        """Without the highlights.

        The venue stats need none, and they would take much of its memory.
        """
        both = (*self.current.values(), *self.earlier.values())
        # Most reviews are unedited, and have one prediction for both states.
        bare = {prediction: prediction.without_highlights() for prediction in dict.fromkeys(both)}
        return TextPredictions(
            {key: bare[prediction] for key, prediction in self.current.items()},
            {key: bare[prediction] for key, prediction in self.earlier.items()},
            self.paper_scores,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class PaperFeatures:
    """Of one submission. It points into the texts and holds none of them. Parts go by review id."""

    critiques: dict[str, Critique]
    coverage: dict[str, Coverage]
    audit_findings: dict[str, tuple[AuditFinding, ...]]
    brief: Brief


def read_reviews(
    papers: Sequence[Paper],
    models: Models,
    cache: PredictionCache,
    paper_scores: Mapping[str, float] | None = None,
) -> TextPredictions:
    """Like the functions below, it takes papers that `as_read` has cut to size."""

    def read(reviews: Mapping[str, Review | None]) -> dict[str, TextPrediction]:
        texts = {key: FormText.of(r) for key, r in reviews.items() if r and r.sections}
        if not texts:
            return {}
        return cache.read(texts, TextPrediction, models.text.version, models.text.read)

    threads = [thread for paper in papers for thread in paper.threads]
    current = read({thread.id: thread.review for thread in threads})
    earlier = {t.id: current[t.id] for t in threads if t.id in current and _is_unedited(t)}
    earlier |= read({t.id: t.forecast_basis for t in threads if t.id not in earlier})
    if paper_scores is not None:
        return TextPredictions(current, earlier, dict(paper_scores))
    panels = {
        paper.id: panel
        for paper in papers
        if (panel := [current[thread.id] for thread in paper.threads if thread.id in current])
    }
    scores = models.text.paper_scores(list(panels.values())).tolist() if panels else []
    return TextPredictions(current, earlier, dict(zip(panels, scores, strict=True)))


def _is_unedited(thread: Thread) -> bool:
    basis = thread.forecast_basis
    return basis is not None and basis.sections == thread.review.sections


def read_responses(
    papers: Sequence[Paper], models: Models, cache: PredictionCache
) -> dict[str, ResponseScores]:
    threads, model = (t for paper in papers for t in paper.threads), models.rebuttal
    texts = {comment.id: comment.text for thread in threads for comment in thread.responses}
    return cache.read(texts, ResponseScores, model.version, model.read_responses)


def extract_features(
    papers: Sequence[Paper],
    responses: Mapping[str, ResponseScores],
    models: Models,
    cache: PredictionCache,
) -> dict[str, PaperFeatures]:
    """By submission id."""
    by_id = {paper.id: paper for paper in papers}
    return cache.latest(
        cache_keys_of(papers),
        PaperFeatures,
        models.rebuttal.version,
        lambda ids: _extract_features([by_id[id] for id in ids], responses, models, cache),
    )


def cache_keys_of(papers: Sequence[Paper]) -> dict[str, str]:
    """By submission id. A cache key changes with anything in its paper, and with the code."""
    return {paper.id: code_revision() + digest(encode(paper)) for paper in papers}


def _extract_features(
    papers: Sequence[Paper],
    responses: Mapping[str, ResponseScores],
    models: Models,
    cache: PredictionCache,
) -> list[PaperFeatures]:
    model, threads = models.rebuttal, [t for paper in papers for t in paper.threads]
    texts = {thread.id: thread.review.text for thread in threads if thread.review.sections}
    critiques = cache.read(texts, Critique, model.version, model.read_reviews)
    outlines = {thread.id: outline(thread) for thread in threads}
    coverage = model.cover(threads, critiques, responses, outlines)
    return [
        PaperFeatures(
            critiques={t.id: critiques[t.id] for t in paper.threads if t.id in critiques},
            coverage={t.id: coverage[t.id] for t in paper.threads if t.id in coverage},
            audit_findings={thread.id: check_wording(paper, thread) for thread in paper.threads},
            brief=write_brief(paper, outlines, critiques, coverage, model.scorers.lexicon),
        )
        for paper in papers
    ]


# From a venue to its reports. One-shot commands and Celery tasks both call these functions.
#
# `fit_venue_stats` looks at the whole venue. `assess` needs only those venue stats and the
# submissions at hand, so one new review renews one report and shifts no other.

# Enough to fill the models' batches, and few enough that memory doesn't grow with the venue.
_SUBMISSIONS_AT_ONCE = 250


@dataclass(frozen=True, slots=True, kw_only=True)
class ScaleStats:
    """For the tracks that share one rating scale."""

    scale: Scale
    tracks: frozenset[str]
    fit: VenueFit
    rebuttal_stats: RebuttalStats
    thresholds: FlagThresholds
    reviewer_bias: ReviewerBias | None


@dataclass(frozen=True, slots=True)
class Figures:
    """The venue-wide figures that chairs are shown, worked out from what some of them may see."""

    thresholds: tuple[FlagThresholds, ...]
    """One for each part of the venue stats."""
    rebuttal_open: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class VenueStats:
    """All that a report takes from the rest of its venue. `core.codec` can store it."""

    parts: tuple[ScaleStats, ...]
    """Largest first."""
    confidence_scale: Scale | None
    rebuttal_open: bool

    def part_for(self, paper: Paper) -> ScaleStats:
        track = paper.submission.track
        return next((part for part in self.parts if track in part.tracks), self.parts[0])

    @property
    def figures(self) -> Figures:
        return Figures(tuple(part.thresholds for part in self.parts), self.rebuttal_open)

    def figures_of(self, visible: Venue) -> Figures:
        """Work the figures out again from a part of the venue."""
        by_scale = {one.scale: one for one in visible.by_scale()}
        parts = (
            by_scale.get(part.scale) or replace(visible, scale=part.scale, papers=())
            for part in self.parts
        )
        return Figures(tuple(map(FlagThresholds.of, parts)), visible.rebuttal_open)

    def with_figures(self, figures: Figures) -> "VenueStats":
        pairs = zip(self.parts, figures.thresholds, strict=True)
        parts = tuple(replace(part, thresholds=thresholds) for part, thresholds in pairs)
        return replace(self, parts=parts, rebuttal_open=figures.rebuttal_open)


def fit_venue_stats(
    venue: Venue,
    models: Models,
    cache: PredictionCache,
    progress: Progress = silent,
    left_out: Collection[str] = (),
) -> VenueStats:
    """Read every review of the venue, and fit the venue stats to them."""
    predictions, advance = TextPredictions(), progress("Reading reviews", len(venue.papers))
    for papers in batches(as_read(venue).papers, _SUBMISSIONS_AT_ONCE):
        predictions.add(read_reviews(papers, models, cache).for_venue_stats())
        advance(len(papers))
    return venue_stats_from(venue, predictions, left_out)


def venue_stats_from(
    venue: Venue, predictions: TextPredictions, left_out: Collection[str] = ()
) -> VenueStats:
    """Fit the venue stats to reviews that have been read.

    All chairs share the forecasts, the chances of acceptance and the reviewers' leniency, so these
    don't learn from `left_out`: the submissions that must not show in some chair's figures.
    """
    # The order of a sum, and so its last bits, would vary with the number of threads.
    with threadpool_limits(1, "blas"):
        by_scale = venue.by_scale() or [venue]
        parts = tuple(_scale_stats(part, predictions, left_out) for part in by_scale)
    return VenueStats(
        parts=parts, confidence_scale=venue.confidence_scale, rebuttal_open=venue.rebuttal_open
    )


def _scale_stats(
    venue: Venue, predictions: TextPredictions, left_out: Collection[str]
) -> ScaleStats:
    shared = without_submissions(venue, left_out) if left_out else venue
    return ScaleStats(
        scale=venue.scale,
        tracks=frozenset(paper.submission.track for paper in venue.papers),
        fit=fit_venue(venue, predictions.current, predictions.paper_scores, left_out),
        rebuttal_stats=fit_rebuttal_stats(as_read(shared), predictions.earlier),
        thresholds=FlagThresholds.of(venue),
        reviewer_bias=fit_reviewer_bias(shared),
    )


def assess(
    venue: Venue,
    venue_stats: VenueStats,
    models: Models,
    cache: PredictionCache,
    similarity: Mapping[str, Similarity] | None = None,
    paper_scores: Mapping[str, float] | None = None,
) -> Iterator[Report]:
    """A report for each of `venue`'s papers, which may be any few of the same venue.

    `similarity` is what comparing its reviews with the whole venue has found, by review id.
    `paper_scores` saves working them out again, where `read_reviews` has just done so.
    """
    for part in venue_stats.parts:
        # A few papers can't tell the scale or the phase of the cycle; the venue stats can.
        own = [
            replace(d, scale=part.scale) for d in venue.papers if venue_stats.part_for(d) is part
        ]
        for papers in batches(own, _SUBMISSIONS_AT_ONCE):
            batch = replace(
                venue,
                papers=tuple(papers),
                scale=part.scale,
                confidence_scale=venue_stats.confidence_scale,
                rebuttal_open=venue_stats.rebuttal_open,
            )
            yield from _assess_batch(batch, part, models, cache, similarity or {}, paper_scores)


@functools.cache
def audit_model() -> RebuttalModel:
    """Always the shipped one, for whose lexicon the audit's thresholds were set."""
    return load_rebuttal_model()


def audit_lexicon() -> Lexicon:
    return audit_model().scorers.lexicon


def read_ahead(venue: Venue, models: Models, cache: PredictionCache) -> None:
    """Only fills the cache, so that several workers can share the reading before a first fit."""
    read_reviews(as_read(venue).papers, models, cache)


@functools.cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes milliseconds, which is too long to do for every batch."""
    return ThreadpoolController()


def audit_meta_review(
    paper: Paper, thresholds: FlagThresholds, similarity: Mapping[str, Similarity]
) -> MetaFindings:
    """It needs no model, and no model reads what it finds."""
    if (note := thresholds.meta_reviews.note_of(paper)) is None:
        return MetaFindings()
    is_against = thresholds.goes_against(note.accepts, paper)
    return MetaFindings(
        reason=find_dissent(note.text, bool(note.accepts)) if is_against else None,
        contradiction=None if note.accepts is None else find_contradiction(note.text, note.accepts),
        similarity=similarity.get(note.id, Similarity()),
    )


def _by_phase(venue: Venue) -> Iterator[Venue]:
    for is_open in (True, False):
        if papers := [d for d in venue.papers if venue.is_rebuttal_open_for(d) is is_open]:
            yield replace(venue, papers=tuple(papers), rebuttal_open=is_open)


def _assess_batch(
    venue: Venue,
    venue_stats: ScaleStats,
    models: Models,
    cache: PredictionCache,
    similarity: Mapping[str, Similarity],
    paper_scores: Mapping[str, float] | None,
) -> Iterator[Report]:
    rebuttal, fit = models.rebuttal, venue_stats.fit
    excerpts = as_read(venue)
    read = read_reviews(excerpts.papers, models, cache, paper_scores)
    # On matrices as small as these, more threads only wait for each other.
    with _thread_pools().limit(limits=1, user_api="blas"):
        responses = read_responses(excerpts.papers, models, cache)
        features_by_id = extract_features(excerpts.papers, responses, models, cache)
        forecasts: dict[str, Forecast] = {}
        for phase in _by_phase(excerpts):
            forecasts |= rebuttal.forecast(
                phase, venue_stats.rebuttal_stats, responses, read.earlier
            )

    def findings(thresholds: FlagThresholds, thread: Thread) -> ReviewFindings:
        prediction, line = read.current.get(thread.id), thresholds.decided_line
        features = features_by_id[thread.review.submission_id]
        return ReviewFindings(
            prediction=prediction,
            text_rating=fit.judge(thread.review, prediction, line, thread.earlier)
            if prediction
            else None,
            critique=features.critiques.get(thread.id),
            coverage=features.coverage.get(thread.id),
            forecast=forecasts.get(thread.id),
            change_is_explained=not thread.change or explains_change(thread),
            audit_findings=features.audit_findings[thread.id],
            similarity=similarity.get(thread.id, Similarity()),
        )

    for paper in venue.papers:
        thresholds = venue_stats.thresholds.in_track(paper.submission.track)
        acceptance = fit.acceptance(read.paper_scores.get(paper.id), paper.ratings)
        has_ended = venue.config.rebuttal != "open" and is_discussion_over(paper, thresholds)
        is_open = venue.is_rebuttal_open_for(paper) and not has_ended
        assumed_line = thresholds.line
        report = Report(
            venue_name=venue.name,
            paper=paper,
            findings={thread.id: findings(thresholds, thread) for thread in paper.threads},
            meta_findings=audit_meta_review(paper, thresholds, similarity),
            line=thresholds.decided_line,
            accept_rate=venue.config.accept_rate,
            rebuttal_open=is_open,
            rebuttal_over=has_ended or (not is_open and thresholds.has_outcomes),
            acceptance=acceptance if venue.config.show_acceptance else None,
            crossing=rebuttal.crossing(paper, forecasts, assumed_line) if assumed_line else None,
            panel=venue_stats.reviewer_bias.panel(paper) if venue_stats.reviewer_bias else None,
            brief=features_by_id[paper.id].brief,
            confidence_direction=venue.confidence_scale.direction if venue.confidence_scale else 1,
        )
        report = replace(report, workflow=workflow_of(report, thresholds, venue.config))
        if venue.config.scorecards:
            report = replace(
                report, conduct=conduct_of(report, thresholds, venue_stats.reviewer_bias)
            )
        yield replace(report, flags=raise_flags(report, thresholds))
