"""Regressions from a text's score and the form's other scores to ratings and acceptance."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from math import fsum, sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, ndtr, ndtri, stdtr

from ...core.predictions import Floats, ReviewPart, TextPrediction
from ...core.scales import Scale

# From a text's score to a distribution over a venue's own ratings.
#
# Each rating is a band of a hidden, normally distributed opinion, and the score is correlated with
# that opinion. The bands follow from how often each rating is given, so gaps, halves and uneven
# use of a scale need no special case. Every part is shrunk towards what the scale alone suggests,
# which is all there is when a venue has three reviews.

# The prior: ratings on the unit interval, the models' scores, and how closely the two agree.
_RATING_MEAN, _RATING_SPREAD = 0.5, 0.21
_SCORE_SPREAD = 0.7
_CORRELATION = 0.7
_REVIEWS_OF_RATING_PRIOR = 10
_REVIEWS_OF_PRIOR_CORRELATION = 30
_HIGHEST_CORRELATION = 0.95
# Student's t: some ratings are typos, and with few reviews the fit itself is in doubt.
_FEWEST_DEGREES, _MOST_DEGREES = 5, 12
_DOUBT_WITHOUT_REVIEWS = 0.5
_FAR_OUT = 1e6
_COVERAGE = 0.8
_REVIEWS_OF_PRIOR_COVERAGE = 100


@lru_cache(maxsize=64)
def worst_to_best(scale: Scale) -> NDArray[np.float64]:
    values = np.array(scale.values[:: scale.direction])
    values.flags.writeable = False  # Every caller gets this one.
    return values


def levels_of(ratings: ArrayLike, scale: Scale) -> NDArray[np.intp]:
    """The place of each rating from the worst, which is 0. One off the scale takes the nearest."""
    values = worst_to_best(scale) * scale.direction
    return ((values[:-1] + values[1:]) / 2).searchsorted(np.multiply(ratings, scale.direction))


@dataclass(frozen=True, slots=True, eq=False)
class RatingFit:
    cuts: Floats
    """Between neighbouring ratings, from the worst, in units of the residual."""
    slope: float
    degrees: float
    usual_mismatch: float = _COVERAGE
    """What 80% of ratings stay within. It is below 0.8 on a coarse scale."""

    def cumulative(self, score: float) -> NDArray[np.float64]:
        """0, then the probability of each rating or a worse one."""
        cumulative = np.zeros(len(self.cuts) + 2)
        cumulative[1:-1] = stdtr(self.degrees, self.cuts - self.slope * score)
        cumulative[-1] = 1
        return cumulative

    def probabilities(self, score: float) -> NDArray[np.float64]:
        return np.diff(self.cumulative(score))

    def expected(self, score: float, scale: Scale) -> float:
        return _mean(self.cumulative(score), scale)

    def mismatch(self, score: float, level: int) -> float:
        """`mismatches` for one rating."""
        below, up_to = self.cumulative(score)[level : level + 2].tolist()
        return float(abs(below + up_to - 1))

    def mismatches(self, scores: ArrayLike, levels: NDArray[np.intp]) -> NDArray[np.float64]:
        """One less the two-sided tail probability of each rating.

        A tail counts half of the rating's own probability. Counting all of it would leave no
        rating of a four-point scale surprising.
        """
        edges = np.concatenate([[-np.inf], self.cuts, [np.inf]])
        centres = np.multiply(self.slope, scores)
        below = _student(self.degrees, edges[levels] - centres)
        up_to = _student(self.degrees, edges[levels + 1] - centres)
        return np.asarray(np.abs(below + up_to - 1))

    def estimate(self, score: float, scale: Scale) -> tuple[float, float, float]:
        """The expected rating, and the lowest and highest whose mismatch would be usual."""
        cumulative, values = self.cumulative(score), worst_to_best(scale)
        expected = _mean(cumulative, scale)
        signed_mismatches = cumulative[:-1] + cumulative[1:] - 1
        ends = np.interp([-self.usual_mismatch, self.usual_mismatch], signed_mismatches, values)
        return expected, min(*ends.tolist(), expected), max(*ends.tolist(), expected)


def fit_ratings(scores: ArrayLike, ratings: ArrayLike, scale: Scale) -> RatingFit:
    order = np.lexsort(
        np.array([ratings, scores])
    )  # So that not even rounding depends on the order.
    x, levels = np.array(scores)[order], levels_of(ratings, scale)[order]
    count = len(x)

    shares = np.bincount(levels, minlength=len(scale.values)) + _REVIEWS_OF_RATING_PRIOR * _prior(
        scale
    )
    shares /= shares.sum()
    cuts = ndtri(np.cumsum(shares)[:-1])
    mean = x.sum() / (count + _REVIEWS_OF_RATING_PRIOR)
    squares = ((x - mean) ** 2).sum() + _REVIEWS_OF_RATING_PRIOR * _SCORE_SPREAD**2
    spread = np.sqrt(squares / (count + _REVIEWS_OF_RATING_PRIOR))

    # The mean opinion within each band. Regressing the score on it gives the correlation.
    density = np.pad(np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi), 1)
    opinions = (-np.diff(density) / shares)[levels]
    agreement = opinions @ (x - mean) / spread + _REVIEWS_OF_PRIOR_CORRELATION * _CORRELATION
    correlation = agreement / (opinions @ opinions + _REVIEWS_OF_PRIOR_CORRELATION)
    correlation = np.clip(correlation, 0, _HIGHEST_CORRELATION)

    degrees = min(_FEWEST_DEGREES + count / _REVIEWS_OF_RATING_PRIOR, _MOST_DEGREES)
    doubt = 1 + _DOUBT_WITHOUT_REVIEWS * _REVIEWS_OF_RATING_PRIOR / (
        count + _REVIEWS_OF_RATING_PRIOR
    )
    residual = np.sqrt((1 - correlation**2) * (_MOST_DEGREES - 2) / _MOST_DEGREES * doubt)
    slope = correlation / spread
    fit = RatingFit((cuts + slope * mean) / residual, float(slope / residual), degrees)
    if not count:
        return fit
    seen = float(np.quantile(fit.mismatches(x, levels), _COVERAGE))
    trust = count / (count + _REVIEWS_OF_PRIOR_COVERAGE)
    return replace(fit, usual_mismatch=trust * seen + (1 - trust) * _COVERAGE)


def _mean(cumulative: NDArray[np.float64], scale: Scale) -> float:
    shares = cumulative[1:] - cumulative[:-1]
    return min(max(float(shares @ worst_to_best(scale)), scale.low), scale.high)


def _student(degrees: float, t: NDArray[np.float64]) -> NDArray[np.float64]:
    """`stdtr`. For even degrees, which any fit to 70 reviews has, a short sum is far quicker."""
    if degrees % 2:
        return np.asarray(stdtr(degrees, t))
    t = t.clip(-_FAR_OUT, _FAR_OUT)
    cosines = degrees / (degrees + t * t)
    series = np.ones_like(t)
    for n in range(int(degrees) - 2, 0, -2):
        series = 1 + series * cosines * ((n - 1) / n)
    return np.asarray((1 + t * np.sqrt(cosines / degrees) * series) / 2)


def _prior(scale: Scale) -> NDArray[np.float64]:
    units = np.array([scale.to_unit(value) for value in worst_to_best(scale)])
    below = ndtr(((units[:-1] + units[1:]) / 2 - _RATING_MEAN) / _RATING_SPREAD)
    return np.diff(np.concatenate([[0.0], below, [1.0]]))


# Adapts the text's score to one venue's form and habits, from that venue's own ratings.
#
# A ridge regression learns what the score misses from the review's encoding and the lengths of its
# parts. It is solved from each fold's sums of products, so the cost is linear in the reviews.

# With this many reviews or fewer nothing is learnt, and with twice as many half of it is used.
_HANDFUL = 100
# Ridge penalties on standardised features, in reviews: where as many weigh as much as the prior.
_LENGTH_PENALTY, _ENCODING_PENALTY = 200, 5000
# In characters. It keeps "None." from seeming far shorter than one short sentence.
_LENGTH_FLOOR = 50
# The score and the lengths come first among the features.
_PLAIN_FEATURES = 1 + len(ReviewPart)
# Features that hardly vary at a venue must not get huge weights.
_LEAST_VARIANCE = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class Adaptation:
    weights: Floats
    offset: float

    def score(self, prediction: TextPrediction) -> float:
        features = _features(prediction)
        # After a change of model, the service reads with the new one until its next fit.
        if len(features) != len(self.weights):
            return prediction.score
        return float(self.scores(features))

    def scores(self, features: Floats) -> Floats:
        adapted: Floats = features @ self.weights + self.offset
        return adapted


def adapt(
    predictions: Sequence[Sequence[TextPrediction]], ratings: Sequence[Floats]
) -> Iterator[tuple[Adaptation | None, Floats]]:
    """Both come in folds. For each fold: what the others teach, and their own adapted scores.

    Those scores come from fits that leave their own fold out as well. Otherwise they would agree
    too well with their ratings, and intervals would be too narrow.
    """
    width = max((len(_features(fold[0])) for fold in predictions if fold), default=1)
    tables = [_table(fold, width) for fold in predictions]
    sums = [_products(*fold) for fold in zip(tables, ratings, strict=True)]

    @cache
    def without(left_out: frozenset[int]) -> Adaptation | None:
        return _solve(np.sum([s for fold, s in enumerate(sums) if fold not in left_out], axis=0))

    def scores(fold: int, beside: int) -> Floats:
        fitted = without(frozenset({fold, beside}))
        return fitted.scores(tables[fold]) if fitted else tables[fold][:, 0].astype(float)

    folds = range(len(tables))
    for own in folds:
        others = np.concatenate([scores(fold, own) for fold in folds if fold != own])
        yield without(frozenset({own})), others


def _features(prediction: TextPrediction) -> Floats:
    lengths = np.zeros(len(ReviewPart))
    if prediction.sentence_parts is not None:
        starts, ends = prediction.sentence_spans.T
        lengths += np.bincount(prediction.sentence_parts, ends - starts, len(ReviewPart))
    return np.concatenate([[prediction.score], np.log(lengths + _LENGTH_FLOOR), prediction.vector])


def _table(predictions: Sequence[TextPrediction], width: int) -> Floats:
    return np.fromiter(map(_features, predictions), (np.float32, width), len(predictions))


def _products(table: Floats, ratings: Floats) -> Floats:
    """Of every two among the features, the rating and 1."""
    columns = np.column_stack([table, ratings, np.ones(len(table))])
    return columns.T @ columns


def _solve(products: Floats) -> Adaptation | None:
    count = products[-1, -1]
    if count <= _HANDFUL:
        return None
    means = products[-1, :-1] / count
    covariance = products[:-1, :-1] / count - np.outer(means, means)
    among, with_rating, of_rating = covariance[:-1, :-1], covariance[-1, :-1], covariance[-1, -1]
    # The score is in standard deviations of the ratings, so this is how each feature goes with
    # what the score leaves unexplained.
    with_rest = with_rating / np.sqrt(max(of_rating, _LEAST_VARIANCE)) - among[0]
    penalties = np.full(len(among), _ENCODING_PENALTY, dtype=float)
    penalties[:_PLAIN_FEATURES] = _LENGTH_PENALTY
    ridge = np.diag(penalties * (among.diagonal() + _LEAST_VARIANCE) / count)
    weights = np.linalg.solve(among + ridge, with_rest) * (1 - _HANDFUL / count)
    offset = -float(weights @ means[:-1])
    weights[0] += 1
    return Adaptation(weights, offset)


# Acceptance probabilities without a single decision.
#
# How steeply the odds rise with a submission's standing is much the same at every venue. Where
# they pass one half is not, and is set so that the probabilities average to the acceptance rate.

_PAPERS_OF_PRIOR = 8
_PRIOR_STANDINGS = ndtri((np.arange(_PAPERS_OF_PRIOR) + 0.5) / _PAPERS_OF_PRIOR)
_WIDEST_ODDS = 200
_HALVINGS = 60


@dataclass(frozen=True, slots=True)
class Standardizer:
    """Places a value among a venue's, in standard deviations."""

    mean: float
    spread: float

    def __call__(self, value: float) -> float:
        return (value - self.mean) / self.spread

    def updated(self, values: Sequence[float]) -> "Standardizer":
        """With this one as the prior, worth a few papers."""
        count = len(values) + _PAPERS_OF_PRIOR
        mean = (fsum(values) + _PAPERS_OF_PRIOR * self.mean) / count
        squares = fsum((value - mean) ** 2 for value in values) + _PAPERS_OF_PRIOR * self.spread**2
        return Standardizer(mean, sqrt(squares / count))


def intercept_for(log_odds: ArrayLike, slope: float, accept_rate: float) -> float:
    """What to add to `log_odds`. A few imagined papers keep a tiny venue from being a contest."""
    odds = np.sort(np.concatenate([log_odds, slope * _PRIOR_STANDINGS]))
    reach = _WIDEST_ODDS + np.abs(odds).max()
    # Bisection, because importing SciPy's root finders takes longer than a whole fit.
    shift = 0.0
    for _ in range(_HALVINGS):
        reach /= 2
        shift += reach if expit(odds + shift).mean() < accept_rate else -reach
    return float(shift)


# What the form's other scores, such as soundness and clarity, say of the rating.
#
# Each is measured against its own use at the venue, so its scale need not be known. They start with
# equal weights, which the venue's ratings then correct as far as their number allows.

_MOST_QUESTIONS = 32
# Until answers show otherwise, a question runs from 1 to 4 and is used about this way.
_LOWEST, _HIGHEST = 1, 4
_USUAL_ANSWERS = Standardizer(mean=0.53, spread=0.23)
_USUAL_RATINGS = Standardizer(mean=0.5, spread=0.21)
# In standard deviations. No mistyped answer counts for more.
_LIMIT = 3
# The prior, as at ICLR: a sub-score's correlation with the rating and with another sub-score, and
# what is left of the weights of the text and of the sub-scores once each has the other beside it.
_WITH_RATING, _WITH_EACH_OTHER = 0.55, 0.45
_TEXT_SHARE, _SUB_SCORE_SHARE = 0.6, 0.7
_REVIEWS_OF_FORM_PRIOR = 30


@dataclass(frozen=True, slots=True)
class SubScores:
    usual: dict[str, Standardizer] = field(default_factory=dict)
    """By question. No rating goes into these."""
    direction: int = 1
    """That of the rating, which the other scores are first assumed to share."""

    @classmethod
    def of(cls, reviews: Sequence[Mapping[str, float]], direction: int) -> "SubScores":
        answers = defaultdict(list)
        for aspects in reviews:
            for question, answer in aspects.items():
                answers[question].append(answer)
        commonest = sorted(answers, key=lambda question: (-len(answers[question]), question))
        return cls({q: _standing(answers[q]) for q in commonest[:_MOST_QUESTIONS]}, direction)

    def standings(self, aspects: Mapping[str, float]) -> Floats | None:
        """None if no question is answered. One that is skipped counts as the mean of the others."""
        known = {
            question: self.direction * max(-_LIMIT, min(usual(aspects[question]), _LIMIT))
            for question, usual in self.usual.items()
            if question in aspects
        }
        if not known:
            return None
        mean = sum(known.values()) / len(known)
        return np.array([known.get(question, mean) for question in self.usual])

    def table(self, reviews: Sequence[Mapping[str, float]]) -> Floats:
        """A row of `standings` for each review, or of NaN."""
        table = np.full((len(reviews), len(self.usual)), np.nan)
        for row, aspects in zip(table, reviews, strict=True):
            if (standings := self.standings(aspects)) is not None:
                row[:] = standings
        return table


@dataclass(frozen=True, slots=True, eq=False)
class FormFit:
    weights_alone: Floats
    alone: RatingFit
    weights_with_text: Floats
    """The text's comes first."""
    with_text: RatingFit

    def score_alone(self, standings: Floats) -> float:
        return float(self.weights_alone @ standings)

    def score_with_text(self, text_score: float, standings: Floats) -> float:
        return float(self.weights_with_text @ [text_score, *standings.tolist()])


def fit_form(text_scores: Floats, standings: Floats, ratings: Floats, scale: Scale) -> FormFit:
    is_given = ~np.isnan(standings[:, 0])
    standings, ratings = standings[is_given], ratings[is_given]
    with_text = np.column_stack([text_scores[is_given], standings])
    given, places = np.unique(ratings, return_inverse=True)
    units = np.array([scale.to_unit(rating) for rating in given.tolist()])[places]
    targets = units / _USUAL_RATINGS.updated(units.tolist()).spread
    questions = standings.shape[1]
    equal = np.full(questions, _WITH_RATING / (1 + (questions - 1) * _WITH_EACH_OTHER))
    alone = _weights(standings, targets, equal)
    together = _weights(with_text, targets, np.append(_TEXT_SHARE, _SUB_SCORE_SHARE * equal))
    return FormFit(
        weights_alone=alone,
        alone=fit_ratings(standings @ alone, ratings, scale),
        weights_with_text=together,
        with_text=fit_ratings(with_text @ together, ratings, scale),
    )


def _standing(answers: Sequence[float]) -> Standardizer:
    low = min(_LOWEST, *answers)
    span = max(_HIGHEST, *answers) - low
    return Standardizer(low + span * _USUAL_ANSWERS.mean, span * _USUAL_ANSWERS.spread).updated(
        answers
    )


def _weights(features: Floats, targets: Floats, prior: Floats) -> Floats:
    """A ridge regression that shrinks towards `prior`."""
    if not len(targets):
        return prior
    centred = features - features.mean(axis=0)
    products = centred.T @ centred + _REVIEWS_OF_FORM_PRIOR * np.eye(len(prior))
    return prior + np.linalg.solve(products, centred.T @ (targets - centred @ prior))
