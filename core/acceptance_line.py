"""The acceptance line, and the borderline band around it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .scales import Scale
from .workflow import Side

BORDERLINE_SHARE = 0.2
# Means such as 17/3 differ in their last bits with the order of addition.
_DIGITS = 9


@dataclass(frozen=True, slots=True)
class AcceptanceLine:
    """Mean ratings on the venue's scale."""

    mean: float
    borderline_low: float
    borderline_high: float
    direction: int = 1
    decided_share: float | None = None
    """Set where real decisions drew the line: the share of them that are acceptances."""
    places: int | None = None
    """Set where it is assumed from a number of places, and not from the accept rate."""

    @property
    def is_assumed(self) -> bool:
        return self.decided_share is None

    @classmethod
    def draw(
        cls, mean_ratings: Sequence[float], scale: Scale, accept_rate: float
    ) -> "AcceptanceLine | None":
        """The mean that the top `accept_rate` of reviewed submissions reach. None without any."""
        return cls.among(mean_ratings, scale.direction, accept_rate)

    @classmethod
    def among(
        cls, mean_ratings: Sequence[float], direction: int, accept_rate: float
    ) -> "AcceptanceLine | None":
        if not mean_ratings:
            return None
        means = np.round(mean_ratings, _DIGITS)
        best_first = np.sort(means)[::-direction]
        line = best_first[max(int(np.ceil(round(accept_rate * len(means), _DIGITS))), 1) - 1]
        # Means tie in large groups, so take the width whose share comes nearest to a fifth.
        distances = np.round(np.abs(means - line), _DIGITS - 2)
        widths, counts = np.unique(distances, return_counts=True)
        width = widths[np.argmin(np.abs(np.cumsum(counts) / len(means) - BORDERLINE_SHARE))]
        band = means[distances <= width]
        return cls(float(line), float(band.min()), float(band.max()), direction)

    def is_reached_by(self, mean_rating: float) -> bool:
        return (round(mean_rating, _DIGITS) - self.mean) * self.direction >= 0

    def side_of(self, mean_rating: float) -> Side:
        if round(mean_rating, _DIGITS) == self.mean:
            return Side.TIED
        return Side.ABOVE if self.is_reached_by(mean_rating) else Side.BELOW

    def is_borderline(self, mean_rating: float) -> bool:
        return self.borderline_low <= round(mean_rating, _DIGITS) <= self.borderline_high
