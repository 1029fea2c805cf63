"""The kinds of number that a study may report.

Every number from the data is one of these, and never part of a string. That is what lets one place
correct all tests together, and one place make all of them safe to publish. An `int` is a count, and
`None` is "too few to tell".
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist
from typing import Self

import numpy as np

from ...core.predictions_arrays import Integers

LEVEL = 0.05
"""Of the tests; intervals are 95%."""
Z = NormalDist().inv_cdf(1 - LEVEL / 2)
MIN_SUPPORT = 10
"""Nothing is estimated from fewer cases, and no smaller count is published."""


class Count(int):
    """A count that remembers its cases, so that it is known which counts add up to which.

    Only such a count can be published. Arithmetic and storage turn it into a plain `int`.
    """

    cases: Integers
    """The hash of each case's key, which is the same in every study."""

    def __new__(cls, cases: Integers) -> Self:
        count = super().__new__(cls, len(cases))
        count.cases = cases
        return count

    @classmethod
    def of(cls, keys: Iterable[Hashable]) -> Self:
        """A submission's key is its id, and a review's is that id together with its own."""
        return cls(np.fromiter(map(hash, keys), np.int64))


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    support: int
    """The size of the smallest group that it rests on."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Only for a test. The suite corrects it for all the report's tests."""
    percent: bool = False
    reveals: tuple[int, ...] = field(default=(), compare=False)
    """The counts that can be worked out from it, such as the one by which a mean was divided."""

    @property
    def is_clear(self) -> bool:
        return self.p is not None and self.p <= LEVEL


@dataclass(frozen=True, slots=True)
class Share:
    hits: int
    total: int
    design_effect: float = 1.0
    """By how much the similarity of one paper's reviews inflates the variance. 0: no interval."""

    def estimate(self) -> Estimate:
        """With Wilson's interval, which stays honest at 0% and 100%."""
        share, pull = self.hits / self.total, Z**2 * self.design_effect / self.total
        centre = (share + pull / 2) / (1 + pull)
        reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        low, high = max(centre - reach, 0.0), min(centre + reach, 1.0)
        return Estimate(share, self.total, low, high, percent=True)


@dataclass(frozen=True, slots=True)
class Withheld:
    """Stands for a figure that describes too few cases, or that would give such a one back."""


Cell = int | Estimate | Share | Withheld | str | None


def as_estimate(cell: Cell) -> Estimate | None:
    """Any number in one form, or None for a cell without one."""
    match cell:
        case Share():
            return cell.estimate()
        case int(count):
            return Estimate(count, count)
        case Estimate():
            return cell
    return None
