"""Measures what a chair gets: a model fitted to one venue from that venue's own reviews."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...core.acceptance import AcceptanceLine
from ...core.predictions import TextPrediction, TextRating
from ...core.progress_callback import Progress, silent
from ...core.scales import Scale
from ...core.venue import Thread, Venue
from .. import metrics
from ..habnet.predictor import TextPredictor
from ..metrics import MetricEstimate, MetricTable, Row, by_paper
from ..text.sentences import FormText
from ..training.corpus import PastVenue, Split, in_batches, papers_of
from ..venue_fit.fit import VenueFit, fit_venue
from .habnet import TfidfRidge

_PLANTED_SHARE = 0.05
_PLANTED_DISTANCE = 0.4
# A slip swaps the two innermost ratings within this share of the ends: 2 and 8 on a scale of 0-10.
_SLIP_ENDS = 0.25


@dataclass(frozen=True, slots=True)
class _RatedReview:
    """A review's real rating, beside what a report would say of its text."""

    paper: str
    thread: Thread
    rating: float
    text: TextRating


def measure_venues(
    venues: Sequence[PastVenue],
    predictors: Mapping[str, TextPredictor],
    split: Split | Literal["all"],
    ridge_on: Sequence[PastVenue] = (),
    progress: Progress = silent,
) -> Iterator[MetricTable]:
    """Fit each venue to the reviews of `split` alone, and measure what reports would show."""
    ridge = None
    if ridge_on:
        progress("Training the TF-IDF ridge", None)
        ridge = TfidfRidge(papers_of(ridge_on, "train"), papers_of(ridge_on, "dev"))
    for past in venues:
        for venue in past.part(split).by_scale():
            rows: dict[str, Row] = defaultdict(dict)
            for name, predictor in predictors.items():
                for measure, value in _measure(venue, predictor, ridge, progress).items():
                    rows[measure][name] = value
            part = "whole" if split == "all" else f"{split} split"
            yield MetricTable(f"{past.name}, {part}, scale {venue.scale}", dict(rows))


def _measure(
    venue: Venue, predictor: TextPredictor, ridge: TfidfRidge | None, progress: Progress
) -> Row:
    threads = list(venue.threads())
    texts = [FormText.of(thread.review) for thread in threads]
    read = in_batches(predictor.read, texts, "Reading reviews", progress)
    predictions = {thread.id: prediction for thread, prediction in zip(threads, read, strict=True)}
    panels = [[predictions[thread.id] for thread in paper.threads] for paper in venue.papers]
    ids = [paper.id for paper in venue.papers]
    paper_scores = dict(zip(ids, predictor.paper_scores(panels).tolist(), strict=True))
    fit = fit_venue(venue, predictions, paper_scores)
    rated = _rate(venue, fit, predictions)
    if not rated:
        return {"Reviews": 0}
    progress("Measuring", None)
    return (
        _rating_row(rated, venue.scale, ridge)
        | _planted_row(venue, predictions)
        | _slips_row(venue, fit, predictions)
        | _acceptance_row(venue, fit, paper_scores)
    )


def _rate(
    venue: Venue, fit: VenueFit, predictions: Mapping[str, TextPrediction]
) -> list[_RatedReview]:
    line = _assumed_line(venue)
    return [
        _RatedReview(paper.id, thread, rating, text)
        for paper in venue.papers
        for thread in paper.threads
        if (rating := thread.review.rating) is not None
        if (text := fit.judge(thread.review, predictions[thread.id], line))
    ]


def _assumed_line(venue: Venue) -> AcceptanceLine | None:
    means = [mean for paper in venue.papers if (mean := paper.mean_rating) is not None]
    return AcceptanceLine.draw(means, venue.scale.direction, venue.config.accept_rate)


def _rating_row(rated: list[_RatedReview], scale: Scale, ridge: TfidfRidge | None) -> Row:
    papers, truth = [r.paper for r in rated], [r.rating for r in rated]
    expected = [r.text.expected for r in rated]
    row: Row = {
        "Reviews": len(rated),
        "Spearman": by_paper(papers, metrics.spearman, truth, expected),
        "Spearman of form_rating": by_paper(
            papers, metrics.spearman, truth, np.array([r.text.form_rating for r in rated])
        ),
    }
    if ridge:
        scores = np.multiply(ridge.scores([r.thread.review.text for r in rated]), scale.direction)
        row["Spearman of TF-IDF ridge"] = by_paper(papers, metrics.spearman, truth, scores)
    is_covered = [r.text.low <= r.rating <= r.text.high for r in rated]
    return row | {
        "MAE": by_paper(papers, metrics.mean_absolute_error, truth, expected),
        "Within the 80% interval": by_paper(papers, np.mean, is_covered),
        "Flagged": by_paper(papers, np.mean, [r.text.flagged for r in rated]),
    }


def _planted_row(venue: Venue, predictions: Mapping[str, TextPrediction]) -> Row:
    """Replace some ratings with distant ones, fit again, and measure how many are found."""
    random, scale = np.random.default_rng(0), venue.scale
    planted: dict[str, Thread] = {}
    for thread in venue.threads():
        if (rating := thread.review.rating) is not None and random.random() < _PLANTED_SHARE:
            far = [v for v in scale.values if abs(v - rating) >= _PLANTED_DISTANCE * scale.span]
            review = replace(thread.review, rating=float(random.choice(far)))
            planted[thread.id] = replace(thread, review=review)
    papers = tuple(
        replace(paper, threads=tuple(planted.get(t.id, t) for t in paper.threads))
        for paper in venue.papers
    )
    altered = replace(venue, papers=papers)
    rated = _rate(altered, fit_venue(altered, predictions, {}), predictions)
    found = [r for r in rated if r.thread.id in planted]
    return {
        "Planted ratings: AUC": by_paper(
            [r.paper for r in rated],
            metrics.auc,
            [r.thread.id in planted for r in rated],
            [r.text.mismatch or 0 for r in rated],
        ),
        "Planted ratings: flagged": by_paper(
            [r.paper for r in found], np.mean, [r.text.flagged for r in found]
        ),
    }


def _slips_row(venue: Venue, fit: VenueFit, predictions: Mapping[str, TextPrediction]) -> Row:
    """Make each low rating a high one and the reverse, and measure how many are flagged.

    The fit that rates a review never saw its rating, so nothing needs fitting again.
    """
    scale, line = venue.scale, _assumed_line(venue)
    values = sorted(scale.values, key=scale.to_unit)
    low = [value for value in values if scale.to_unit(value) <= _SLIP_ENDS][-1]
    high = next(value for value in values if scale.to_unit(value) >= 1 - _SLIP_ENDS)
    row: Row = {}
    for real, slip in ((low, high), (high, low)):
        found = [
            (review.submission_id, text.flagged)
            for review in (thread.review for thread in venue.threads())
            if review.rating == real
            if (text := fit.judge(replace(review, rating=slip), predictions[review.id], line))
        ]
        if found:
            papers, flagged = zip(*found, strict=True)
            row[f"Slips from {real:g} to {slip:g}: flagged"] = by_paper(papers, np.mean, flagged)
    return row


def _acceptance_row(venue: Venue, fit: VenueFit, paper_scores: Mapping[str, float]) -> Row:
    decided = [
        (paper.accepted, acceptance.from_text, acceptance.from_text_and_scores)
        for paper in venue.papers
        if paper.accepted is not None
        if (acceptance := fit.acceptance(paper_scores[paper.id], paper.ratings)).from_text
        is not None
    ]
    if not decided:
        return {}
    truth, *columns = zip(*decided, strict=True)
    row: Row = {}
    for source, column in zip(("text", "text and scores"), columns, strict=True):
        name = f"Acceptance from {source}"
        row[f"{name}: AUC"] = by_paper(range(len(truth)), metrics.auc, truth, column)
        row[f"{name}: calibration error"] = MetricEstimate(metrics.calibration_error(truth, column))
    return row
