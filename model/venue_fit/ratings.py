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

# The prior: ratings on the unit interval, the models' scores, and how closely the two agree.
_RATING_MEAN, _RATING_SPREAD = 0.5, 0.21
_SCORE_SPREAD = 0.7
_CORRELATION = 0.7
_PRIOR_REVIEWS = 10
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
    """Number the ratings from 0, the worst. One that is off the scale takes the nearest level."""
    values = worst_to_best(scale) * scale.direction
    return ((values[:-1] + values[1:]) / 2).searchsorted(np.multiply(ratings, scale.direction))


@dataclass(frozen=True, slots=True, eq=False)
class RatingFit:
    """An ordinal regression from a text's score to a distribution over the venue's ratings.

    Each rating is a band of a hidden, normally distributed opinion, and the score is correlated
    with that opinion. The bands follow from how often each rating is given, so gaps, halves and
    uneven use of a scale need no special case.
    """

    cuts: Floats
    """Between neighbouring ratings, from the worst, in units of the residual."""
    slope: float
    degrees: float
    usual_mismatch: float = _COVERAGE
    """The mismatch that 80% of ratings stay within. It is below 0.8 on a coarse scale."""

    def cumulative(self, score: float) -> NDArray[np.float64]:
        """Return 0, and then the probability of each rating or a worse one."""
        cumulative = np.zeros(len(self.cuts) + 2)
        cumulative[1:-1] = stdtr(self.degrees, self.cuts - self.slope * score)
        cumulative[-1] = 1
        return cumulative

    def probabilities(self, score: float) -> NDArray[np.float64]:
        return np.diff(self.cumulative(score))

    def expected(self, score: float, scale: Scale) -> float:
        return _mean(self.cumulative(score), scale)

    def mismatch(self, score: float, level: int) -> float:
        """Return what `mismatches` does, more quickly for a single rating."""
        below, up_to = self.cumulative(score)[level : level + 2].tolist()
        return float(abs(below + up_to - 1))

    def mismatches(self, scores: ArrayLike, levels: NDArray[np.intp]) -> NDArray[np.float64]:
        """Say how surprising each rating is for its text: near 0 is typical, near 1 very unusual.

        That is one minus the rating's two-sided tail probability. A tail counts half of the
        rating's own probability, because with all of it no rating of a four-point scale would be
        surprising.
        """
        edges = np.concatenate([[-np.inf], self.cuts, [np.inf]])
        centres = np.multiply(self.slope, scores)
        below = _student(self.degrees, edges[levels] - centres)
        up_to = _student(self.degrees, edges[levels + 1] - centres)
        return np.asarray(np.abs(below + up_to - 1))

    def estimate(self, score: float, scale: Scale) -> tuple[float, float, float]:
        """Return the expected rating and the two ends of its 80% interval."""
        cumulative, values = self.cumulative(score), worst_to_best(scale)
        expected = _mean(cumulative, scale)
        signed_mismatches = cumulative[:-1] + cumulative[1:] - 1
        ends = np.interp([-self.usual_mismatch, self.usual_mismatch], signed_mismatches, values)
        return expected, min(*ends.tolist(), expected), max(*ends.tolist(), expected)


def fit_ratings(scores: ArrayLike, ratings: ArrayLike, scale: Scale) -> RatingFit:
    """Fit the ratings to the scores. With few reviews, the fit stays close to a prior."""
    # Sorted, so that not even rounding depends on the order of the input.
    order = np.lexsort(np.array([ratings, scores]))
    x, levels = np.array(scores)[order], levels_of(ratings, scale)[order]
    count = len(x)

    shares = np.bincount(levels, minlength=len(scale.values)) + _PRIOR_REVIEWS * _prior(scale)
    shares /= shares.sum()
    cuts = ndtri(np.cumsum(shares)[:-1])
    mean = x.sum() / (count + _PRIOR_REVIEWS)
    squares = ((x - mean) ** 2).sum() + _PRIOR_REVIEWS * _SCORE_SPREAD**2
    spread = np.sqrt(squares / (count + _PRIOR_REVIEWS))

    # The mean opinion within each band. Regressing the score on it gives the correlation.
    density = np.pad(np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi), 1)
    opinions = (-np.diff(density) / shares)[levels]
    agreement = opinions @ (x - mean) / spread + _REVIEWS_OF_PRIOR_CORRELATION * _CORRELATION
    correlation = agreement / (opinions @ opinions + _REVIEWS_OF_PRIOR_CORRELATION)
    correlation = np.clip(correlation, 0, _HIGHEST_CORRELATION)

    degrees = min(_FEWEST_DEGREES + count / _PRIOR_REVIEWS, _MOST_DEGREES)
    doubt = 1 + _DOUBT_WITHOUT_REVIEWS * _PRIOR_REVIEWS / (count + _PRIOR_REVIEWS)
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
    """Compute `stdtr`. For even degrees, as from 70 reviews on, a short sum is far quicker."""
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


# With this many reviews or fewer nothing is learnt, and with twice as many half of it is used.
_HANDFUL = 100
# Ridge penalties on standardised features: the prior weighs as much as this many reviews.
_LENGTH_PENALTY, _ENCODING_PENALTY = 200, 5000
# In characters. It keeps "None." from seeming far shorter than one short sentence.
_LENGTH_FLOOR = 50
# The score and the lengths come first among the features.
_PLAIN_FEATURES = 1 + len(ReviewPart)
# Features that hardly vary at a venue must not get huge weights.
_LEAST_VARIANCE = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class Adaptation:
    """Corrects the text's score for one venue's form and habits.

    A ridge regression learns what the score misses from the review's vector and the lengths of its
    parts. It is solved from each fold's sums of products, so its cost is linear in the reviews.
    """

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
    """Yield for each fold the adaptation fitted to the other folds, and their adapted scores.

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
    """Return the sums of products of every two among the features, the rating and a constant."""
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


_PAPERS_OF_PRIOR = 8
_PRIOR_STANDINGS = ndtri((np.arange(_PAPERS_OF_PRIOR) + 0.5) / _PAPERS_OF_PRIOR)
_WIDEST_ODDS = 200
_HALVINGS = 60


@dataclass(frozen=True, slots=True)
class Standardizer:
    """Converts a value to standard deviations from a mean."""

    mean: float
    spread: float

    def __call__(self, value: float) -> float:
        return (value - self.mean) / self.spread

    def updated(self, values: Sequence[float]) -> "Standardizer":
        """Return the standardizer of `values`, with this one as a prior worth a few papers."""
        count = len(values) + _PAPERS_OF_PRIOR
        mean = (fsum(values) + _PAPERS_OF_PRIOR * self.mean) / count
        squares = fsum((value - mean) ** 2 for value in values) + _PAPERS_OF_PRIOR * self.spread**2
        return Standardizer(mean, sqrt(squares / count))


def intercept_for(log_odds: ArrayLike, slope: float, accept_rate: float) -> float:
    """Return what to add to `log_odds` so that the chances average to the acceptance rate.

    The odds rise with a submission's standing about equally steeply at every venue, so no decision
    is needed. A few imagined papers are added, or a tiny venue's papers would compete with each
    other.
    """
    odds = np.sort(np.concatenate([log_odds, slope * _PRIOR_STANDINGS]))
    reach = _WIDEST_ODDS + np.abs(odds).max()
    # Bisection, because importing SciPy's root finders takes longer than a whole fit.
    shift = 0.0
    for _ in range(_HALVINGS):
        reach /= 2
        shift += reach if expit(odds + shift).mean() < accept_rate else -reach
    return float(shift)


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
    """How a venue uses its form's other scores, such as soundness and clarity.

    Each is measured against its own use at the venue, so its scale need not be known.
    """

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
        """Standardise a review's answers, or return None if it has none.

        A question that was skipped counts as the mean of the others.
        """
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
        """Return a row of `standings` for each review, or of NaN if it has no answers."""
        table = np.full((len(reviews), len(self.usual)), np.nan)
        for row, aspects in zip(table, reviews, strict=True):
            if (standings := self.standings(aspects)) is not None:
                row[:] = standings
        return table


@dataclass(frozen=True, slots=True, eq=False)
class FormFit:
    """The regressions of the rating on the sub-scores alone, and on them with the text's score."""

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
    """Fit the ratings to the sub-scores, whose weights start equal and move as the data allows."""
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
    """Solve a ridge regression that shrinks towards `prior`."""
    if not len(targets):
        return prior
    centred = features - features.mean(axis=0)
    products = centred.T @ centred + _REVIEWS_OF_FORM_PRIOR * np.eye(len(prior))
    return prior + np.linalg.solve(products, centred.T @ (targets - centred @ prior))
