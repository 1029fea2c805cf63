"""What is usual at one venue. A forecast measures each review against it, and so fits any scale."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...core.predictions_arrays import Floats, Integers
from ...core.scales import Scale
from ...core.venue import Thread, Venue
from .cases import Opinion, Predictions, opinion_of, seconds, usable_responses

# A small venue is taken to be like most: its ratings are joined by this many typical ones.
_PRIOR_RATINGS = 20
_PRIOR_MEAN, _PRIOR_SPREAD = 0.48, 0.22
TYPICAL_WORDS = 500
_TYPICAL_REVIEW_WORDS = 350
_ENOUGH = 20
_QUANTILES = np.linspace(0, 1, 21)
# Times that all lie within a day are those of an import, and say nothing about anyone.
_DAY = 86_400
_FEW_DIRECT = 0.25


@dataclass(frozen=True, slots=True, kw_only=True)
class TextScoreLine:
    """The line from a rating (0 to 1) to its text's score, and the scatter about it."""

    intercept: float
    slope: float
    spread: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Distributions:
    shares: tuple[float, ...]
    """Of the ratings, for each value of the scale from the worst to the best."""
    text: TextScoreLine | None
    review_words: float
    response_words: float
    review_times: tuple[float, ...]
    response_times: tuple[float, ...]
    """Quantiles, or nothing where too few are known."""
    has_responses: bool
    """An input without a single response has left them out."""
    responds_to_all: bool
    """Authors here write one response to all their reviewers, as CMT has them do."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RebuttalStats:
    earlier: Distributions
    """From known earlier states alone, so that no later rating reaches their forecasts."""
    general: Distributions
    """For a review that has only its current state."""


def fit_rebuttal_stats(venue: Venue, predictions: Predictions) -> RebuttalStats:
    """`venue` has one scale."""
    threads = [thread for thread in venue.threads() if thread.forecast_basis]
    known = [thread for thread in threads if thread.rating_before is not None]
    answers = [comments for t in venue.threads() if (comments := usable_responses(t))]
    direct = sum(bool(thread.direct_responses) for thread in venue.threads())
    # A general response answers several reviews, and most reviews are in both groups.
    count_words = cache(lambda text: len(text.split()))
    response_words = [sum(count_words(c.text) for c in comments) for comments in answers]

    def standing(group: Sequence[Thread]) -> Distributions:
        opinions = [o for thread in group if (o := opinion_of(thread, None, predictions))]
        texts = [basis.text for thread in group if (basis := thread.forecast_basis)]
        return Distributions(
            shares=_shares([opinion.rating for opinion in opinions], venue.scale),
            text=_text_score_line(opinions, venue.scale),
            review_words=_median([count_words(t) for t in texts if t], _TYPICAL_REVIEW_WORDS),
            response_words=_median(response_words, TYPICAL_WORDS),
            review_times=_quantiles(seconds(thread.review.created) for thread in group),
            response_times=_quantiles(seconds(comments[0].posted) for comments in answers),
            has_responses=bool(answers),
            responds_to_all=direct < _FEW_DIRECT * len(answers),
        )

    # In a live venue, what is current now becomes the earlier state once the authors respond.
    general = standing(threads)
    is_mixed = 0 < len(known) < len(threads)
    return RebuttalStats(earlier=standing(known) if is_mixed else general, general=general)


def unit_values(scale: Scale) -> Floats:
    """The scale's values from 0, the worst, to 1."""
    return np.sort([scale.to_unit(value) for value in scale.values])


def nearest_steps(units: Floats, values: Floats) -> Integers:
    """The index of the nearest of `values` to each of `units`."""
    steps: Integers = np.searchsorted((values[1:] + values[:-1]) / 2, units)
    return steps


def _shares(ratings: Sequence[float], scale: Scale) -> tuple[float, ...]:
    values = unit_values(scale)
    steps = nearest_steps(np.array([scale.to_unit(rating) for rating in ratings]), values)
    prior = np.exp(-(((values - _PRIOR_MEAN) / _PRIOR_SPREAD) ** 2) / 2)
    counts = np.bincount(steps, minlength=len(values)) + _PRIOR_RATINGS * prior / prior.sum()
    return tuple((counts / counts.sum()).tolist())


def _text_score_line(opinions: Sequence[Opinion], scale: Scale) -> TextScoreLine | None:
    read = sorted(
        (scale.to_unit(o.rating), o.text_score) for o in opinions if o.text_score is not None
    )
    if len(read) < _ENOUGH:
        return None
    ratings, scores = np.array(read).T
    design = np.column_stack([np.ones(len(read)), ratings])
    line = np.linalg.lstsq(design, scores)[0]
    spread = float(np.std(scores - design @ line))
    intercept, slope = line.tolist()
    return TextScoreLine(intercept=intercept, slope=slope, spread=spread) if spread > 1e-9 else None


def _median(lengths: Sequence[int], typical: int) -> float:
    return max(float(np.median(lengths)), 1) if len(lengths) >= _ENOUGH else typical


def _quantiles(times: Iterable[float | None]) -> tuple[float, ...]:
    known = [time for time in times if time is not None]
    if len(known) < _ENOUGH:
        return ()
    quantiles = np.quantile(known, _QUANTILES)
    return tuple(quantiles.tolist()) if quantiles[-2] - quantiles[1] > _DAY else ()
