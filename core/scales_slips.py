"""Tells mistyped ratings from the rest, so that one typo can't bend a venue's inferred scale."""

from collections import Counter
from collections.abc import Iterable

from .scales import Scale

_RATINGS_TO_SPOT_TYPOS = 20
_TYPO_SHARE = 0.05
_USUAL_TOP = 10
_RATINGS_TO_SPOT_STRAYS = 12
_STRAY_SHARE = 0.002
_RATINGS_AT_A_REAL_END = 5


def infer_despite_typos(ratings: Iterable[float]) -> Scale:
    return Scale.infer(_without_strays(without_typos(ratings)))


def without_typos(given: Iterable[float]) -> list[float]:
    """A stray 66 or 99 among ratings from 1 to 10 must not stretch the scale. Sorts the rest."""
    ratings = sorted(given)
    if len(ratings) < _RATINGS_TO_SPOT_TYPOS:
        # So few show no spread, but those on a scale up to 100 would not nearly all be under 11.
        is_usual = 3 * sum(abs(rating) <= _USUAL_TOP for rating in ratings) >= 2 * len(ratings)
        return [rating for rating in ratings if not is_usual or abs(rating) <= 2 * _USUAL_TOP]
    margin = int(_TYPO_SHARE * len(ratings))
    low, high = ratings[margin], ratings[-margin - 1]
    reach = max(2 * (high - low), _USUAL_TOP)
    return [rating for rating in ratings if low - reach <= rating <= high + reach]


def _without_strays(ratings: list[float]) -> list[float]:
    """A lone 11 among ratings from 1 to 10 is a typo too, and so is a 9 among many from 1 to 5."""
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
