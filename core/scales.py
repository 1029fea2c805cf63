"""Rating scales, and how one is inferred from ratings of which a few may be mistyped."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from .codec import digest


def _steps(low: float, high: float, step: float = 1) -> tuple[float, ...]:
    return tuple(float(low + step * index) for index in range(round((high - low) / step) + 1))


# A venue's ratings seldom reach both ends of these, so a part is enough to assume the whole.
_COMMON = (
    _steps(1, 5),
    _steps(-2, 2),
    _steps(1, 6),
    _steps(-3, 3),
    _steps(1, 5, 0.5),
    _steps(1, 10),
    _steps(0, 10),
    _steps(1, 10, 0.5),
    _steps(0, 10, 0.5),
)
# These have gaps, which a handful of ratings could show by chance.
_GAPPED = ((1.0, 3.0, 6.0, 8.0), (1.0, 3.0, 5.0, 6.0, 8.0, 10.0), _steps(0, 10, 2))
_RATINGS_TO_TRUST_GAPS = 12
_VALUES_TO_TRUST_GAPS = 3
# These are parts of common scales, and are assumed only when many ratings reach both ends.
_RARE = (*(_steps(0, top) for top in range(1, 7)), *(_steps(1, top) for top in (3, 4, 7, 8)))
_RATINGS_TO_TRUST_ENDS = 24
# These need fewer ratings, since ratings from 0 to 10 would hardly all lie in the worse half.
_SHORT_FROM_ZERO = (_steps(0, 3), _steps(0, 4), _steps(0, 5))
_VALUES_TO_TRUST_SHORT = 4


@dataclass(frozen=True, slots=True)
class Scale:
    """The ratings that a form offers. Models work from 0 to 1; chairs see only these values."""

    values: tuple[float, ...]
    """The ratings on offer, ascending."""
    labels: tuple[str, ...] = ()
    """One for each value (empty where unknown), or none at all."""
    higher_is_better: bool = True
    provisional: bool = False
    """Inferred from the ratings given, not read from the form or set by a chair."""
    worded: bool = False
    """Reviewers chose among the labels. The values are ours, and mean nothing without them."""
    turned: bool = field(default=False, compare=False)
    """The reviews or decisions showed that its direction is not what the form suggested."""

    def __post_init__(self) -> None:
        if len(self.values) < 2 or any(a >= b for a, b in pairwise(self.values)):
            raise ValueError("a scale needs two or more different values, in ascending order")
        if self.labels and len(self.labels) != len(self.values):
            raise ValueError("a scale needs one label for each value")

    @classmethod
    def infer(cls, ratings: Iterable[float]) -> "Scale":
        """Guess the likeliest scale behind the ratings given so far."""
        return cls(_likeliest_values([float(rating) for rating in ratings]), provisional=True)

    @property
    def id(self) -> str:
        """A short digest that is the same for equal scales."""
        facts = (self.labels, self.higher_is_better, self.provisional, self.worded)
        return digest(repr(([float(value) for value in self.values], facts)))[:8]

    @property
    def is_common(self) -> bool:
        return self.values in (*_COMMON, *_GAPPED, *_RARE)

    @property
    def low(self) -> float:
        return self.values[0]

    @property
    def high(self) -> float:
        return self.values[-1]

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def direction(self) -> int:
        """Multiply a difference by this to make "more favourable" positive."""
        return 1 if self.higher_is_better else -1

    def to_unit(self, rating: float) -> float:
        """Convert a rating to the models' range, where 0 is the worst and 1 the best."""
        share = (rating - self.low) / self.span
        return share if self.higher_is_better else 1 - share

    def from_unit(self, unit: float) -> float:
        return self.low + self.span * (unit if self.higher_is_better else 1 - unit)

    def label(self, rating: float) -> str:
        return dict(zip(self.values, self.labels, strict=False)).get(rating, "")

    def __str__(self) -> str:
        step = self.values[1] - self.low
        is_even = all(abs(b - a - step) < 1e-9 for a, b in pairwise(self.values))
        if is_even or len(self.values) > 12:
            text = f"{self.low:g} to {self.high:g}"
            text += f" in steps of {step:g}" if is_even and step != 1 else ""
        else:
            text = ", ".join(f"{value:g}" for value in self.values)
        return text if self.higher_is_better else f"{text} ({self.low:g} is best)"


def _likeliest_values(ratings: list[float]) -> tuple[float, ...]:
    used = set(ratings)
    candidates = list(_COMMON)
    if len(used) >= _VALUES_TO_TRUST_SHORT:
        candidates += [values for values in _SHORT_FROM_ZERO if {values[0], values[-1]} <= used]
    if len(ratings) >= _RATINGS_TO_TRUST_GAPS and len(used) >= _VALUES_TO_TRUST_GAPS:
        candidates += _GAPPED
    if len(ratings) >= _RATINGS_TO_TRUST_ENDS:
        candidates += [values for values in _RARE if {values[0], values[-1]} <= used]
    if fitting := [values for values in candidates if used <= set(values)]:
        return min(fitting, key=len)
    return tuple(sorted(used if len(used) > 1 else used | {0.0}))


_RATINGS_TO_SPOT_TYPOS = 20
_TYPO_SHARE = 0.05
_USUAL_TOP = 10
_RATINGS_TO_SPOT_STRAYS = 12
_STRAY_SHARE = 0.002
_RATINGS_AT_A_REAL_END = 5


def infer_despite_typos(ratings: Iterable[float]) -> Scale:
    """Guess the scale, ignoring the few ratings that must be mistyped."""
    return Scale.infer(_without_strays(without_typos(ratings)))


def without_typos(given: Iterable[float]) -> list[float]:
    """Sort the ratings, and drop any far from the rest, such as a 66 among ratings from 1 to 10."""
    ratings = sorted(given)
    if len(ratings) < _RATINGS_TO_SPOT_TYPOS:
        # Too few to measure their spread. If most are 10 or less, the scale doesn't go up to 100.
        is_usual = 3 * sum(abs(rating) <= _USUAL_TOP for rating in ratings) >= 2 * len(ratings)
        return [rating for rating in ratings if not is_usual or abs(rating) <= 2 * _USUAL_TOP]
    margin = int(_TYPO_SHARE * len(ratings))
    low, high = ratings[margin], ratings[-margin - 1]
    reach = max(2 * (high - low), _USUAL_TOP)
    return [rating for rating in ratings if low - reach <= rating <= high + reach]


def _without_strays(ratings: list[float]) -> list[float]:
    """Drop a rare rating just past a common scale, such as a lone 11 among ratings from 1 to 10."""
    counts = Counter(ratings)
    if len(ratings) < _RATINGS_TO_SPOT_STRAYS or len(counts) < 3:
        return ratings
    for end in (ratings[-1], ratings[0]):
        if counts[end] > max(2, _STRAY_SHARE * len(ratings)):
            continue
        rest = [rating for rating in ratings if rating != end]
        scale = Scale.infer(rest)
        if not scale.is_common or scale.low <= end <= scale.high:
            continue
        is_full = min(counts[scale.low], counts[scale.high]) >= _RATINGS_AT_A_REAL_END
        is_apart = not scale.low - 1 <= end <= scale.high + 1
        if not Scale.infer(ratings).is_common or (is_full and is_apart):
            return rest
    return ratings
