"""Puts the models' scores on a venue's own scale, and says which ratings are at odds with them.

No decision is read. Submissions fall into folds by their ids, and each is rated by a fit to the
other folds, so, given the scale, neither its own rating nor its co-reviewers' affects a review.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, sqrt
from statistics import fmean, median_low

import numpy as np
from scipy.special import expit

from ...core.readings import Acceptance, TextRating, TextReading, Unreadable
from ...core.scales import Scale
from ...core.venue import Venue
from .acceptance import Standing, intercept_for
from .ratings import RatingFit, fit_ratings, levels_of

FLAG_LEVEL = 0.04
"""A rating is flagged if one so far out is this unlikely, so at most about this share is."""
_SMALLEST_FLAGGED_GAP = 0.15
_FOLDS = 10

# Log-odds of acceptance for each standard deviation. Logistic fits to the dev split of ICLR 2017-19
# give 1.95 for text and 4.3 with scores, rounded down here for the sake of other venues. Beside
# scores, text adds nothing measurable, and has just enough weight to order equal means.
_TEXT_ALONE = 1.9
_SCORES, _TEXT_BESIDE_SCORES = 3.7, 0.3
_USUAL_PAPER_SCORES = Standing(mean=-0.9, spread=1.9)
_USUAL_MEAN_RATINGS = Standing(mean=0.5, spread=0.16)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class VenueFit:
    scale: Scale
    reviews: int
    """How many reviews, with both a rating and a readable text, the fit rests on."""
    folds: tuple[RatingFit, ...]
    paper_scores: Standing
    mean_ratings: Standing
    usual_reviews: int
    text_intercept: float = 0
    scores_intercept: float = 0

    def rate(
        self, submission_id: str, reading: TextReading, rating: float | None
    ) -> TextRating | None:
        """None for a text that the model can make nothing of. A short one is never flagged."""
        if reading.unreadable in (Unreadable.EMPTY, Unreadable.NOT_ENGLISH):
            return None
        fit = self.folds[_fold(submission_id)]
        expected, low, high = fit.estimate(reading.score, self.scale)
        mismatch, flagged = None, False
        if rating is not None:
            mismatch = float(fit.mismatches(reading.score, levels_of(rating, self.scale)))
            is_far = abs(rating - expected) >= _SMALLEST_FLAGGED_GAP * self.scale.span
            flagged = mismatch >= 1 - FLAG_LEVEL and is_far and reading.unreadable is None
        return TextRating(expected=expected, low=low, high=high, mismatch=mismatch, flagged=flagged)

    def acceptance(self, paper_score: float | None, ratings: Sequence[float]) -> Acceptance:
        """`paper_score` is None or NaN for a submission without a readable review."""
        text = self._text_odds(paper_score)
        from_text = None if text is None else float(expit(text + self.text_intercept))
        if not ratings:
            return Acceptance(from_text=from_text, from_text_and_scores=from_text)
        both = self._odds_with_scores(paper_score, ratings) + self.scores_intercept
        return Acceptance(from_text=from_text, from_text_and_scores=float(expit(both)))

    def _text_odds(self, paper_score: float | None) -> float | None:
        if paper_score is None or not isfinite(paper_score):
            return None
        return _TEXT_ALONE * self.paper_scores(paper_score)

    def _odds_with_scores(self, paper_score: float | None, ratings: Sequence[float]) -> float:
        scores = self.mean_ratings(self.scale.to_unit(fmean(ratings)))
        text = self._text_odds(paper_score)
        beside = scores if text is None else text / _TEXT_ALONE
        # A lone review tells less than a full panel, whichever way it points.
        weight = min(1, sqrt(len(ratings) / self.usual_reviews))
        return weight * (_SCORES * scores + _TEXT_BESIDE_SCORES * beside)


def fit_venue(
    venue: Venue, readings: Mapping[str, TextReading], paper_scores: Mapping[str, float]
) -> VenueFit:
    """For a venue with one scale. `readings` go by review id, `paper_scores` by submission id."""
    examples = [
        (_fold(dossier.id), reading.score, thread.review.rating)
        for dossier in venue.dossiers
        for thread in dossier.threads
        if (reading := readings.get(thread.id)) and reading.unreadable is None
        if thread.review.rating is not None
    ]
    papers = [(paper_scores.get(d.id, np.nan), d.ratings) for d in venue.dossiers]
    texts = [score for score, _ in papers if isfinite(score)]
    rated = [(score, ratings) for score, ratings in papers if ratings]
    fit = VenueFit(
        scale=venue.scale,
        reviews=len(examples),
        folds=tuple(_fit_without(fold, examples, venue.scale) for fold in range(_FOLDS)),
        paper_scores=_USUAL_PAPER_SCORES.updated(texts),
        mean_ratings=_USUAL_MEAN_RATINGS.updated([venue.scale.to_unit(fmean(r)) for _, r in rated]),
        usual_reviews=median_low([len(ratings) for _, ratings in rated] or [1]),
    )
    rate = venue.config.accept_rate
    text_odds = [_TEXT_ALONE * fit.paper_scores(score) for score in texts]
    odds = [fit._odds_with_scores(score, ratings) for score, ratings in rated]
    return replace(
        fit,
        text_intercept=intercept_for(text_odds, _TEXT_ALONE, rate),
        scores_intercept=intercept_for(odds, _SCORES, rate),
    )


def _fit_without(
    fold: int, examples: Sequence[tuple[int, float, float]], scale: Scale
) -> RatingFit:
    others = [example for example in examples if example[0] != fold]
    return fit_ratings([score for _, score, _ in others], [r for _, _, r in others], scale)


def _fold(submission_id: str) -> int:
    digest = hashlib.sha256(submission_id.encode(errors="replace")).digest()
    return int.from_bytes(digest[:4]) % _FOLDS
