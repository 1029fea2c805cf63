"""The kinds of number that a study may report.

Every number from the data is one of these, and never part of a string. That is what lets one place
correct all tests together, and one place make all of them safe to publish. An `int` is a count, and
`None` is "too few to tell".
"""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

LEVEL = 0.05
"""Of the tests; intervals are 95%."""
Z = NormalDist().inv_cdf(1 - LEVEL / 2)
MIN_SUPPORT = 10
"""Nothing is estimated from fewer cases, and no smaller count is published."""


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

    @property
    def is_clear(self) -> bool:
        return self.p is not None and self.p <= LEVEL


@dataclass(frozen=True, slots=True)
class Share:
    hits: int
    total: int
    design_effect: float = 1.0
    """By how much the likeness of one paper's reviews inflates the variance. 0: no interval."""

    def estimate(self) -> Estimate:
        """With Wilson's interval, which stays honest at 0% and 100%."""
        share, pull = self.hits / self.total, Z**2 * self.design_effect / self.total
        centre = (share + pull / 2) / (1 + pull)
        reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        low, high = max(centre - reach, 0.0), min(centre + reach, 1.0)
        return Estimate(share, self.total, low, high, percent=True)


@dataclass(frozen=True, slots=True)
class Rounded:
    """Stands for a count that would give a withheld one away."""

    about: int


@dataclass(frozen=True, slots=True)
class Withheld:
    """Stands for a number that would describe too few people or submissions."""

    is_count: bool


@dataclass(frozen=True, slots=True)
class Between:
    """Stands for a share of counts so small that their rounding leaves only a range."""

    least: float
    most: float


Cell = int | Estimate | Share | Rounded | Between | Withheld | str | None


def as_estimate(cell: Cell) -> Estimate | None:
    """Any number in one form, or None for a cell without one."""
    match cell:
        case Share():
            return cell.estimate()
        case int(count) | Rounded(count):
            return Estimate(count, count)
        case Estimate():
            return cell
    return None
