"""Acceptance probabilities without a single decision.

How steeply the odds rise with a submission's standing is much the same at every venue. Where
they pass one half is not, and is set so that the probabilities average to the acceptance rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtri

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
