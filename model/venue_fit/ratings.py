"""From a text's score to a distribution over a venue's own ratings.

Each rating is a band of a hidden, normally distributed opinion, and the score is correlated with
that opinion. The bands follow from how often each rating is given, so gaps, halves and uneven
use of a scale need no special case. Every part is shrunk towards what the scale alone suggests,
which is all there is when a venue has three reviews.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri, stdtr

from ...core.predictions_arrays import Floats
from ...core.scales import Scale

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
