"""Turns a venue into reports, in three steps that `report` and the service both take.

1. `read_papers` runs the text model over a few papers at a time, and finds their keys for the
   audit's index. It needs nothing from the rest of the venue, and its results are cached.
2. `fit_venue_stats` looks at the whole venue, once.
3. `assess` makes the reports of a few papers from those venue stats. A new review therefore renews
   one report and shifts no other.
"""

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
from ..core.codec import code_revision, digest, encode
from ..core.concerns import ConcernTable
from ..core.db.cache import PredictionCache
from ..core.db.database import batches
from ..core.predictions import (
    Critique,
    Forecast,
    Integers,
    ResponseQuality,
    ResponseScores,
    TextPrediction,
)
from ..core.records import Review
from ..core.report import MetaFindings, Report, ReviewFindings
from ..core.scales import Scale
from ..core.venue import Paper, Thread, Venue
from ..model.audit.meta_reviews import find_contradiction, find_dissent
from ..model.audit.similarity import keys_of
from ..model.audit.wording import check_wording
from ..model.models import Models
from ..model.rebuttal.cues import explains_change
from ..model.rebuttal.features import Lengths, RebuttalStats, fit_rebuttal_stats, measure_lengths
from ..model.rebuttal.rebuttal_model import RebuttalModel, load_rebuttal_model
from ..model.text.lexicon import Lexicon
from ..model.text.sentences import FormText, as_read
from ..model.venue_fit.fit import VenueFit, fit_venue

# It is the same for any number of processes, so that not even the last bit of a result can differ.
BATCH_SIZE = 50


@dataclass(slots=True)
class TextPredictions:
    """The text model's predictions, by review or submission id. Reviews without text have none."""

    current: dict[str, TextPrediction] = field(default_factory=dict)
    earlier: dict[str, TextPrediction] = field(default_factory=dict)
    """Those for the state of each review that a forecast may read."""
    paper_scores: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class IndexKeys:
    """One submission's entry in the audit's index."""

    digest: str
    """It changes with anything that another submission's findings can take from this one."""
    values: Integers


@dataclass(slots=True)
class FirstPass:
    """What must be known of every submission before any report can be completed."""

    predictions: TextPredictions = field(default_factory=TextPredictions)
    keys: dict[str, IndexKeys] = field(default_factory=dict)
    lengths: dict[str, Lengths] = field(default_factory=dict)

    def add(self, other: "FirstPass") -> None:
        self.predictions.current |= other.predictions.current
        self.predictions.earlier |= other.predictions.earlier
        self.predictions.paper_scores |= other.predictions.paper_scores
        self.keys |= other.keys
        self.lengths |= other.lengths


@dataclass(frozen=True, slots=True, kw_only=True)
class PaperFeatures:
    """What the models and the audit find in one submission. The dicts go by review id.

    It refers to places in the texts, and holds no text itself.
    """

    critiques: dict[str, Critique]
    responses: dict[str, ResponseQuality]
    audit_findings: dict[str, tuple[AuditFinding, ...]]
    concerns: ConcernTable


@dataclass(frozen=True, slots=True)
class ScaleFigures:
    """The figures of the tracks that share one rating scale."""

    scale: Scale
    tracks: frozenset[str]
    thresholds: FlagThresholds


@dataclass(frozen=True, slots=True)
class Figures:
    """The venue-wide figures that need no model, such as the acceptance line and the phase."""

    parts: tuple[ScaleFigures, ...]
    """One for each rating scale, the largest first."""
    confidence_scale: Scale | None
    rebuttal_open: bool

    @classmethod
    def of(cls, venue: Venue) -> "Figures":
        parts = tuple(
            ScaleFigures(
                part.scale,
                frozenset(paper.submission.track for paper in part.papers),
                FlagThresholds.of(part),
            )
            for part in venue.by_scale() or [venue]
        )
        return cls(parts, venue.confidence_scale, venue.rebuttal_open)

    def within(self, visible: Venue) -> "Figures":
        """Work the figures out again, from only the part of the venue that a chair may see."""
        by_scale = {one.scale: one for one in visible.by_scale()}
        parts = []
        for part in self.parts:
            own = by_scale.get(part.scale) or replace(visible, scale=part.scale, papers=())
            parts.append(replace(part, thresholds=FlagThresholds.of(own)))
        return replace(self, parts=tuple(parts), rebuttal_open=visible.rebuttal_open)

    def divide(self, venue: Venue) -> Iterator[Venue]:
        """Share some of the venue's papers out among `parts`.

        A few papers can't tell the scale or the phase of the cycle, so these are filled in.
        """
        for part in self.parts:
            own = (paper for paper in venue.papers if self._part_for(paper) is part)
            yield replace(
                venue,
                papers=tuple(replace(paper, scale=part.scale) for paper in own),
                scale=part.scale,
                confidence_scale=self.confidence_scale,
                rebuttal_open=self.rebuttal_open,
            )

    def _part_for(self, paper: Paper) -> ScaleFigures:
        track = paper.submission.track
        return next((part for part in self.parts if track in part.tracks), self.parts[0])


@dataclass(frozen=True, slots=True, kw_only=True)
class ScaleFit:
    """What is fitted to the tracks that share one rating scale."""

    ratings: VenueFit
    rebuttal_stats: RebuttalStats
    reviewer_bias: ReviewerBias | None


@dataclass(frozen=True, slots=True)
class VenueStats:
    """All that a report takes from the rest of its venue. `core.codec` can store it."""

    figures: Figures
    fits: tuple[ScaleFit, ...]
    """One for each of the figures' parts."""


def in_batches(venue: Venue) -> Iterator[Venue]:
    """Split a venue into batches of papers, each with one rating scale."""
    for part in venue.by_scale():
        yield from (replace(part, papers=tuple(some)) for some in batches(part.papers, BATCH_SIZE))


def read_papers(venue: Venue, models: Models, cache: PredictionCache) -> FirstPass:
    """Make the first pass over a batch of papers."""
    excerpts = as_read(venue)
    read = _read_reviews(excerpts.papers, models, cache)
    # The venue stats need no highlights, which would take most of the memory. An unedited review
    # has one prediction for both of its states, and keeps sharing it.
    bare = {
        one: one.without_highlights() for one in {*read.current.values(), *read.earlier.values()}
    }
    predictions = TextPredictions(
        {id: bare[prediction] for id, prediction in read.current.items()},
        {id: bare[prediction] for id, prediction in read.earlier.items()},
        read.paper_scores,
    )
    return FirstPass(predictions, index_keys(venue.papers, cache), measure_lengths(excerpts))


def read_ahead(venue: Venue, models: Models, cache: PredictionCache) -> None:
    """Cache the slow parts of `read_papers`, for whichever process will make the first pass."""
    _read_reviews(as_read(venue).papers, models, cache, paper_scores={})
    index_keys(venue.papers, cache)


def assess_ahead(venue: Venue, models: Models, cache: PredictionCache) -> None:
    """Cache the slow parts of `assess`, which need no venue stats."""
    papers = as_read(venue).papers
    _cached_features(papers, _read_responses(papers, models, cache), models, cache)


def index_keys(papers: Sequence[Paper], cache: PredictionCache) -> dict[str, IndexKeys]:
    """Return each submission's entry for the audit's index."""
    by_id = {paper.id: paper for paper in papers}
    digests = {paper.id: _indexed_digest(paper) for paper in papers}

    def compute(ids: Sequence[str]) -> list[IndexKeys]:
        return [IndexKeys(digests[id], keys_of(by_id[id], audit_lexicon())) for id in ids]

    return cache.latest(digests, IndexKeys, audit_model().version, compute)


def fit_venue_stats(
    venue: Venue, first_pass: FirstPass, left_out: Collection[str] = ()
) -> VenueStats:
    """Fit the venue stats to the first pass over all of its papers. It needs no texts.

    `left_out` names the submissions that must not show in some chair's figures. All chairs share
    the forecasts, the chances of acceptance and the reviewers' leniency, so these ignore them.
    """
    fits, predictions = [], first_pass.predictions
    # The order of a sum, and so its last bits, would vary with the number of threads.
    with threadpool_limits(1, "blas"):
        for part in venue.by_scale() or [venue]:
            shared = without_submissions(part, left_out) if left_out else part
            fit = ScaleFit(
                ratings=fit_venue(part, predictions.current, predictions.paper_scores, left_out),
                rebuttal_stats=fit_rebuttal_stats(shared, predictions.earlier, first_pass.lengths),
                reviewer_bias=fit_reviewer_bias(shared),
            )
            fits.append(fit)
    return VenueStats(Figures.of(venue), tuple(fits))


def assess(
    venue: Venue,
    venue_stats: VenueStats,
    models: Models,
    cache: PredictionCache,
    similarity: Mapping[str, Similarity] | None = None,
    paper_scores: Mapping[str, float] | None = None,
) -> Iterator[Report]:
    """Make the reports of a batch of papers.

    `similarity` is what comparing their reviews with the whole venue has found, by review id.
    `paper_scores` are those of the first pass, if the caller has kept them.
    """
    figures = venue_stats.figures
    for some, part, fit in zip(figures.divide(venue), figures.parts, venue_stats.fits, strict=True):
        if some.papers:
            yield from _assess_part(
                some, part.thresholds, fit, models, cache, similarity or {}, paper_scores
            )


def assess_without_models(venue: Venue, figures: Figures) -> Iterator[Report]:
    """Make reports that have only what follows from the ratings, the people and the dates."""
    for some, part in zip(figures.divide(venue), figures.parts, strict=True):
        for paper in some.papers:
            thresholds = part.thresholds.in_track(paper.submission.track)
            report = _report_without_findings(some, paper, thresholds)
            yield replace(report, flags=raise_flags(report, thresholds))


def audit_meta_review(
    paper: Paper, thresholds: FlagThresholds, similarity: Mapping[str, Similarity]
) -> MetaFindings:
    """Check a paper's meta-review against its ratings, its own verdict and other texts."""
    if (note := thresholds.meta_reviews.note_of(paper)) is None:
        return MetaFindings()
    is_against = thresholds.goes_against(note.accepts, paper)
    return MetaFindings(
        reason=find_dissent(note.text, bool(note.accepts)) if is_against else None,
        contradiction=None if note.accepts is None else find_contradiction(note.text, note.accepts),
        similarity=similarity.get(note.id, Similarity()),
    )


@functools.cache
def audit_model() -> RebuttalModel:
    """Load the shipped rebuttal model. The audit's thresholds were set for its lexicon alone."""
    return load_rebuttal_model()


def audit_lexicon() -> Lexicon:
    return audit_model().scorers.lexicon


def _indexed_digest(paper: Paper) -> str:
    submission = paper.submission
    reviews = [
        (t.id, t.review.signature, t.review.audience, t.review.sections) for t in paper.threads
    ]
    described = submission.title, submission.abstract, submission.number, submission.status
    # A forum note that names this submission has to follow its conflicts.
    people = submission.authors, submission.conflicts
    versions = code_revision(), audit_model().version
    return digest(repr((versions, described, people, reviews, paper.summing_up)))


def _read_reviews(
    papers: Sequence[Paper],
    models: Models,
    cache: PredictionCache,
    paper_scores: Mapping[str, float] | None = None,
) -> TextPredictions:
    """Run the text model. Like the functions below, it takes papers shortened by `as_read`."""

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


def _read_responses(
    papers: Sequence[Paper], models: Models, cache: PredictionCache
) -> dict[str, ResponseScores]:
    threads, model = (t for paper in papers for t in paper.threads), models.rebuttal
    texts = {comment.id: comment.text for thread in threads for comment in thread.responses}
    return cache.read(texts, ResponseScores, model.version, model.read_responses)


def _cached_features(
    papers: Sequence[Paper],
    responses: Mapping[str, ResponseScores],
    models: Models,
    cache: PredictionCache,
) -> dict[str, PaperFeatures]:
    """Return each submission's features. They are kept until the paper or our code changes."""
    by_id = {paper.id: paper for paper in papers}
    return cache.latest(
        {paper.id: code_revision() + digest(encode(paper)) for paper in papers},
        PaperFeatures,
        models.rebuttal.version,
        lambda ids: _extract_features([by_id[id] for id in ids], responses, models),
    )


def _extract_features(
    papers: Sequence[Paper], responses: Mapping[str, ResponseScores], models: Models
) -> list[PaperFeatures]:
    model, threads = models.rebuttal, [t for paper in papers for t in paper.threads]
    texts = {thread.id: thread.review.text for thread in threads if thread.review.sections}
    critiques = dict(zip(texts, model.read_reviews(list(texts.values())), strict=True))
    qualities = model.judge_responses(threads, responses)
    return [
        PaperFeatures(
            critiques={t.id: critiques[t.id] for t in paper.threads if t.id in critiques},
            responses={t.id: qualities[t.id] for t in paper.threads if t.id in qualities},
            audit_findings={thread.id: check_wording(paper, thread) for thread in paper.threads},
            concerns=concerns,
        )
        for paper, concerns in zip(papers, models.find_concerns(papers), strict=True)
    ]


@functools.cache
def _thread_pools() -> ThreadpoolController:
    """Find the libraries' thread pools once, since it takes too long to do for every batch."""
    return ThreadpoolController()


def _by_phase(venue: Venue) -> Iterator[Venue]:
    for is_open in (True, False):
        if papers := [p for p in venue.papers if venue.is_rebuttal_open_for(p) is is_open]:
            yield replace(venue, papers=tuple(papers), rebuttal_open=is_open)


def _report_without_findings(venue: Venue, paper: Paper, thresholds: FlagThresholds) -> Report:
    has_ended = venue.config.rebuttal != "open" and is_discussion_over(paper, thresholds)
    is_open = venue.is_rebuttal_open_for(paper) and not has_ended
    report = Report(
        venue_name=venue.name,
        paper=paper,
        findings={thread.id: ReviewFindings() for thread in paper.threads},
        line=thresholds.decided_line,
        accept_rate=venue.config.accept_rate,
        rebuttal_open=is_open,
        rebuttal_over=has_ended or (not is_open and thresholds.has_outcomes),
        confidence_direction=venue.confidence_scale.direction if venue.confidence_scale else 1,
    )
    return replace(report, workflow=workflow_of(report, thresholds, venue.config))


def _assess_part(
    venue: Venue,
    venue_thresholds: FlagThresholds,
    fit: ScaleFit,
    models: Models,
    cache: PredictionCache,
    similarity: Mapping[str, Similarity],
    paper_scores: Mapping[str, float] | None,
) -> Iterator[Report]:
    """Make the reports of papers that share one rating scale."""
    rebuttal, excerpts = models.rebuttal, as_read(venue)
    read = _read_reviews(excerpts.papers, models, cache, paper_scores)
    # On matrices as small as these, more threads only wait for each other.
    with _thread_pools().limit(limits=1, user_api="blas"):
        responses = _read_responses(excerpts.papers, models, cache)
        features_by_id = _cached_features(excerpts.papers, responses, models, cache)
        forecasts: dict[str, Forecast] = {}
        for phase in _by_phase(excerpts):
            forecasts |= rebuttal.forecast(phase, fit.rebuttal_stats, responses, read.earlier)

    def findings(thresholds: FlagThresholds, thread: Thread) -> ReviewFindings:
        prediction, line = read.current.get(thread.id), thresholds.decided_line
        features = features_by_id[thread.review.submission_id]
        return ReviewFindings(
            prediction=prediction,
            text_rating=fit.ratings.judge(thread.review, prediction, line, thread.earlier)
            if prediction
            else None,
            critique=features.critiques.get(thread.id),
            response=features.responses.get(thread.id),
            forecast=forecasts.get(thread.id),
            change_is_explained=not thread.change or explains_change(thread),
            audit_findings=features.audit_findings[thread.id],
            similarity=similarity.get(thread.id, Similarity()),
        )

    has_chances = venue.config.show_acceptance and (venue.given_line or not venue.config.partial)
    for paper in venue.papers:
        thresholds = venue_thresholds.in_track(paper.submission.track)
        acceptance = fit.ratings.acceptance(read.paper_scores.get(paper.id), paper.ratings)
        assumed_line = thresholds.line
        report = replace(
            _report_without_findings(venue, paper, thresholds),
            findings={thread.id: findings(thresholds, thread) for thread in paper.threads},
            meta_findings=audit_meta_review(paper, thresholds, similarity),
            acceptance=acceptance if has_chances else None,
            crossing=rebuttal.crossing(paper, forecasts, assumed_line) if assumed_line else None,
            panel=fit.reviewer_bias.panel(paper) if fit.reviewer_bias else None,
            concerns=features_by_id[paper.id].concerns,
        )
        if venue.config.scorecards:
            report = replace(report, conduct=conduct_of(report, thresholds, fit.reviewer_bias))
        yield replace(report, flags=raise_flags(report, thresholds))
