"""Puts the models' scores on a venue's own scale, and says which ratings are at odds with them.

No decision is read. Submissions fall into folds by their ids, and each is rated by a fit to the
other folds, so, given the scale, neither its own rating nor its co-reviewers' affects an estimate.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite, sqrt
from statistics import fmean, median_low
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from ...core.acceptance_line import AcceptanceLine
from ...core.predictions_readings import Acceptance, TextPrediction, TextRating, Unreadable
from ...core.records import Review
from ...core.scales import Scale
from ...core.venue import Venue
from .fit_at_odds import is_at_odds, was_written_for
from .fit_evidence import judging_sentences
from .ratings import RatingFit, fit_ratings, levels_of
from .ratings_acceptance import Standardizer, intercept_for
from .ratings_adaptation import Adaptation, adapt
from .ratings_sub_scores import FormFit, SubScores, fit_form

_FOLDS = 10

# Log-odds of acceptance for each standard deviation. Logistic fits to the dev split of ICLR 2017-19
# give 1.95 for text and 4.3 with scores, rounded down here for the sake of other venues. Beside
# scores, text adds nothing measurable, and has just enough weight to order equal means.
_TEXT_ALONE = 1.9
_SCORES, _TEXT_BESIDE_SCORES = 3.7, 0.3
_USUAL_PAPER_SCORES = Standardizer(mean=-0.9, spread=1.9)
_USUAL_MEAN_RATINGS = Standardizer(mean=0.5, spread=0.16)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class VenueFit:
    scale: Scale
    reviews: int
    """How many reviews, with both a rating and a readable text, the fit rests on."""
    folds: tuple[RatingFit, ...]
    paper_scores: Standardizer
    mean_ratings: Standardizer
    usual_reviews: int
    text_intercept: float = 0
    scores_intercept: float = 0
    adaptations: tuple[Adaptation | None, ...] = (None,) * _FOLDS
    sub_scores: SubScores = field(default_factory=SubScores)
    forms: tuple[FormFit, ...] = ()
    """For each fold, like `folds` and `adaptations`. Empty where the form has no other scores."""

    def judge(
        self,
        review: Review,
        prediction: TextPrediction,
        line: AcceptanceLine | None,
        earlier: Review | None = None,
    ) -> TextRating | None:
        """`rate` with all that the review holds, and the sentences to quote if it is flagged.

        Reviewers who change a rating seldom rewrite their text, and some change it to correct a
        typo. So a text that was written for the `earlier` rating is at odds only if neither fits.
        """
        found = self.rate(review.submission_id, prediction, review.rating, review.aspects, line)
        if found and earlier and was_written_for(earlier, review):
            aspects = earlier.aspects or review.aspects
            then = self.rate(review.submission_id, prediction, earlier.rating, aspects, line)
            assert then and then.mismatch is not None and found.mismatch is not None
            found = replace(
                found,
                mismatch=min(found.mismatch, then.mismatch),
                flagged=found.flagged and then.flagged,
                written_for=earlier.rating,
            )
        if found is None or not found.flagged or review.rating is None:
            return found
        is_kinder = (found.expected - review.rating) * self.scale.direction > 0
        return replace(found, evidence=judging_sentences(review.text, prediction, is_kinder))

    def rate(
        self,
        submission_id: str,
        prediction: TextPrediction,
        rating: float | None,
        aspects: Mapping[str, float] | None = None,
        line: AcceptanceLine | None = None,
    ) -> TextRating | None:
        """None for a text that the model can make nothing of. A short one is never flagged.

        The line decides the flag and nothing else. Without one, the middle of the scale does.
        """
        if prediction.unreadable in (Unreadable.EMPTY, Unreadable.NOT_ENGLISH):
            return None
        fold, scale = _fold(submission_id), self.scale
        fit, adaptation = self.folds[fold], self.adaptations[fold]
        score = adaptation.score(prediction) if adaptation else prediction.score
        expected, low, high = fit.estimate(score, scale)
        whole_fit, whole_score, from_sub_scores = fit, score, None
        if self.forms and (given := self.sub_scores.standings(aspects or {})) is not None:
            form = self.forms[fold]
            whole_fit, whole_score = form.with_text, form.score_with_text(score, given)
            from_sub_scores = form.alone.expected(form.score_alone(given), scale)
        found = TextRating(
            expected=expected,
            low=low,
            high=high,
            mismatch=None,
            flagged=False,
            form_rating=whole_fit.expected(whole_score, scale),
            from_sub_scores=from_sub_scores,
        )
        if rating is None:
            return found
        level = int(levels_of(rating, scale))
        surprise = whole_fit.mismatch(whole_score, level)
        return replace(
            found,
            mismatch=fit.mismatch(score, level),
            flagged=not prediction.unreadable and is_at_odds(rating, found, surprise, scale, line),
        )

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
    venue: Venue,
    predictions: Mapping[str, TextPrediction],
    paper_scores: Mapping[str, float],
    left_out: Collection[str] = (),
) -> VenueFit:
    """Fit the text model's scores and the chances of acceptance to a venue with one scale.

    `predictions` go by review id and `paper_scores` by submission id. The submissions in `left_out`
    don't count towards the chances of acceptance.
    """
    # In a fixed order, so that not even rounding depends on the order of the input.
    reviews = sorted((thread.review for thread in venue.threads()), key=lambda review: review.id)
    examples: list[list[_RatedText]] = [[] for _ in range(_FOLDS)]
    for review in reviews:
        prediction = predictions.get(review.id)
        if prediction and not prediction.unreadable and review.rating is not None:
            example = _RatedText(prediction, review.rating, review.aspects)
            examples[_fold(review.submission_id)].append(example)
    sub_scores = SubScores.of([review.aspects for review in reviews], venue.scale.direction)
    with threadpool_limits(1, "blas"):  # Rounding must not depend on the cores either.
        adaptations, folds, forms = _fit_folds(examples, sub_scores, venue.scale)
    papers = [
        (paper_scores.get(d.id, np.nan), d.ratings) for d in venue.papers if d.id not in left_out
    ]
    texts = [score for score, _ in papers if isfinite(score)]
    rated = [(score, ratings) for score, ratings in papers if ratings]
    fit = VenueFit(
        scale=venue.scale,
        reviews=sum(map(len, examples)),
        folds=folds,
        adaptations=adaptations,
        sub_scores=sub_scores,
        forms=forms,
        paper_scores=_USUAL_PAPER_SCORES.updated(texts),
        mean_ratings=_USUAL_MEAN_RATINGS.updated([venue.scale.to_unit(fmean(r)) for _, r in rated]),
        usual_reviews=median_low([len(ratings) for _, ratings in rated] or [1]),
    )
    rate = venue.accept_rate
    text_odds = [_TEXT_ALONE * fit.paper_scores(score) for score in texts]
    odds = [fit._odds_with_scores(score, ratings) for score, ratings in rated]
    return replace(
        fit,
        text_intercept=intercept_for(text_odds, _TEXT_ALONE, rate),
        scores_intercept=intercept_for(odds, _SCORES, rate),
    )


class _RatedText(NamedTuple):
    prediction: TextPrediction
    rating: float
    aspects: Mapping[str, float]


def _fit_folds(
    examples: Sequence[Sequence[_RatedText]], sub_scores: SubScores, scale: Scale
) -> tuple[tuple[Adaptation | None, ...], tuple[RatingFit, ...], tuple[FormFit, ...]]:
    """For each fold, what is learnt from all the others."""
    ratings = [np.array([example.rating for example in fold]) for fold in examples]
    given = [sub_scores.table([example.aspects for example in fold]) for fold in examples]
    adapted = adapt(
        [[example.prediction for example in fold] for fold in examples],
        [np.array([scale.to_unit(example.rating) for example in fold]) for fold in examples],
    )
    adaptations, texts, forms = [], [], []
    for fold, (adaptation, scores) in enumerate(adapted):
        their_ratings, their_given = (
            np.concatenate([*parts[:fold], *parts[fold + 1 :]]) for parts in (ratings, given)
        )
        adaptations.append(adaptation)
        texts.append(fit_ratings(scores, their_ratings, scale))
        if sub_scores.usual:
            forms.append(fit_form(scores, their_given, their_ratings, scale))
    return tuple(adaptations), tuple(texts), tuple(forms)


def _fold(submission_id: str) -> int:
    digest = hashlib.sha256(submission_id.encode(errors="replace")).digest()
    return int.from_bytes(digest[:4]) % _FOLDS
