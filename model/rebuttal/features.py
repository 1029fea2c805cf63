"""Builds the forecaster's inputs. An unknown input is NaN.

Each is measured against what is usual at the venue, so one forecaster fits any rating scale.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache, lru_cache
from math import fsum, log, log1p, nan, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...core.predictions import Floats, Integers
from ...core.scales import Scale
from ...core.venue import Thread, Venue
from .cases import (
    ForecastCase,
    Opinion,
    Predictions,
    ResponseFacts,
    opinion_of,
    seconds,
    usable_responses,
)
from .exchange import Mask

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
    """The regression of a text's score on its rating (0 to 1), and the scatter about it."""

    intercept: float
    slope: float
    spread: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Distributions:
    """What is usual among a group of the venue's reviews and their responses."""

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


class Lengths(NamedTuple):
    """All that a venue's statistics take from the texts of one thread."""

    review_words: int
    """Of the state that a forecast may read."""
    response_words: int
    responded: datetime | None
    """When the first usable response was posted. None if there is none."""


def measure_lengths(venue: Venue) -> dict[str, Lengths]:
    """Measure each thread, and return the results by review id."""
    # A general response answers several reviews.
    count_words = cache(lambda text: len(text.split()))
    lengths = {}
    for thread in venue.threads():
        basis, responses = thread.forecast_basis, usable_responses(thread)
        lengths[thread.id] = Lengths(
            review_words=len(basis.text.split()) if basis else 0,
            response_words=sum(count_words(response.text) for response in responses),
            responded=responses[0].posted if responses else None,
        )
    return lengths


def fit_rebuttal_stats(
    venue: Venue, predictions: Predictions, lengths: Mapping[str, Lengths] | None = None
) -> RebuttalStats:
    """Find what is usual at a venue with one scale. Given the `lengths`, it needs no texts."""
    measured = measure_lengths(venue) if lengths is None else lengths
    threads = [thread for thread in venue.threads() if thread.forecast_basis]
    known = [thread for thread in threads if thread.rating_before is not None]
    answers = [measured[thread.id] for thread in venue.threads() if measured[thread.id].responded]
    direct = sum(bool(thread.direct_responses) for thread in venue.threads())

    def distributions(group: Sequence[Thread]) -> Distributions:
        opinions = [o for thread in group if (o := opinion_of(thread, None, predictions))]
        review_words = [words for thread in group if (words := measured[thread.id].review_words)]
        return Distributions(
            shares=_shares([opinion.rating for opinion in opinions], venue.scale),
            text=_text_score_line(opinions, venue.scale),
            review_words=_median(review_words, _TYPICAL_REVIEW_WORDS),
            response_words=_median([answer.response_words for answer in answers], TYPICAL_WORDS),
            review_times=_quantiles(seconds(thread.review.created) for thread in group),
            response_times=_quantiles(seconds(answer.responded) for answer in answers),
            has_responses=bool(answers),
            responds_to_all=direct < _FEW_DIRECT * len(answers),
        )

    # In a live venue, what is current now becomes the earlier state once the authors respond.
    general = distributions(threads)
    is_mixed = 0 < len(known) < len(threads)
    return RebuttalStats(earlier=distributions(known) if is_mixed else general, general=general)


def unit_values(scale: Scale) -> Floats:
    """Return the scale's values from 0, the worst, to 1."""
    return np.sort([scale.to_unit(value) for value in scale.values])


def nearest_steps(units: Floats, values: Floats) -> Integers:
    """Return the index of the nearest of `values` to each of `units`."""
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


class Stage(StrEnum):
    """Whether the authors have responded. The forecaster has separate weights for each stage."""

    ANSWERED = "answered"
    UNANSWERED = "unanswered"
    AWAITING = "awaiting"


STAGES = tuple(Stage)

# Grouped by the reason that the page gives for them.
REVIEW_FEATURES = {
    "ratings": (
        "rating",
        "log_share_above",
        "from_borderline",
        "peer_gap",
        "all_peers_higher",
        "share_of_peers_higher",
        "any_peer_lower",
    ),
    "text": ("text_surplus",),
    "peer_text": ("peer_text_surplus",),
    "offer": ("offers_to_move",),
    "review_length": ("review_length",),
    "review_time": ("review_lateness",),
    "confidence": ("confidence",),
    "peer_confidence": ("peer_confidence",),
}
RESPONSE_FEATURES = {
    "length": ("length", "direct_length", "length_by_rating", "only_general"),
    "revisions": ("revisions", "new_results"),
    "quoted_offer": ("quotes_an_offer",),
    "response_time": ("response_lateness", "last_minute"),
    "similarity": ("similarity",),
    "style": ("specificity", "politeness", "convincingness"),
}
GROUPS = REVIEW_FEATURES | RESPONSE_FEATURES
NAMES = tuple(name for names in GROUPS.values() for name in names)
RESPONSE_COLUMNS = np.isin(NAMES, [name for names in RESPONSE_FEATURES.values() for name in names])

# Rises grow rarer only once fewer than this share of ratings are higher.
_CROWDED_ABOVE = 0.25
# About where the acceptance line lies, in standard deviations of single ratings.
_BORDERLINE = 0.5
_LAST_MINUTE = 0.75
_LIMIT = 3.0


@dataclass(frozen=True, slots=True, eq=False)
class DesignMatrix:
    """The forecaster's inputs, with a row for each case."""

    features: Floats
    stages: Integers
    possible: Mask
    """(cases, moves). Nobody rises from the top of the scale, or falls from the bottom."""

    def take(self, rows: Integers) -> "DesignMatrix":
        return DesignMatrix(self.features[rows], self.stages[rows], self.possible[rows])

    @classmethod
    def stack(cls, parts: Sequence["DesignMatrix"]) -> "DesignMatrix":
        return cls(
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.stages for part in parts]),
            np.concatenate([part.possible for part in parts]),
        )


def make_design(
    cases: Sequence[ForecastCase], rebuttal_stats: RebuttalStats, rebuttal_open: bool
) -> DesignMatrix:
    """Compute the features and the stage of each case."""
    rows, stages = [], []
    for case in cases:
        usual = rebuttal_stats.earlier if case.is_earlier_known else rebuttal_stats.general
        named = _rating_features(case, usual) | _review_features(case, usual)
        if case.response:
            named |= _response_features(case.response, usual, named["rating"], rebuttal_open)
            stage = Stage.ANSWERED
        else:
            is_expected = rebuttal_open or not usual.has_responses
            stage = Stage.AWAITING if is_expected else Stage.UNANSWERED
        rows.append([named.get(name, nan) for name in NAMES])
        stages.append(STAGES.index(stage))
    units = np.array([case.scale.to_unit(case.own.rating) for case in cases])
    possible = np.column_stack([units < 1, np.ones(len(cases), bool), units > 0])
    return DesignMatrix(
        np.array(rows, float).reshape(-1, len(NAMES)), np.array(stages, int), possible
    )


@lru_cache(maxsize=256)
def _standing_of(scale: Scale, shares: tuple[float, ...], rating: float) -> tuple[float, float]:
    """Return a rating in standard deviations from the mean, and the share of higher ratings."""
    values, unit = unit_values(scale), scale.to_unit(rating)
    mean = float(values @ shares)
    spread = sqrt(float((values - mean) ** 2 @ shares))
    step = int(nearest_steps(np.array(unit), values))
    return _clip((unit - mean) / spread), sum(shares[step + 1 :])


def _rating_features(case: ForecastCase, usual: Distributions) -> dict[str, float]:
    own, above = _standing_of(case.scale, usual.shares, case.own.rating)
    peers = [_standing_of(case.scale, usual.shares, peer.rating)[0] for peer in case.peers]
    named = {
        "rating": own,
        "log_share_above": log(min(above + 0.005, _CROWDED_ABOVE)),
        "from_borderline": abs(fmean([own, *peers]) - _BORDERLINE),
    }
    if peers:
        named["peer_gap"] = fmean(peers) - own
        named["all_peers_higher"] = min(peers) > own
        named["share_of_peers_higher"] = sum(peer > own for peer in peers) / len(peers)
        named["any_peer_lower"] = min(peers) < own
    return named


def _review_features(case: ForecastCase, usual: Distributions) -> dict[str, float]:
    def surplus(opinion: Opinion) -> float | None:
        """Return how much more favourable the text is than others with its rating."""
        if opinion.text_score is None or (line := usual.text) is None:
            return None
        expected = line.intercept + line.slope * case.scale.to_unit(opinion.rating)
        return _clip((opinion.text_score - expected) / line.spread)

    words = case.review_words
    return {
        "text_surplus": _mean_of_known([surplus(case.own)]),
        "peer_text_surplus": _mean_of_known([surplus(peer) for peer in case.peers]),
        "offers_to_move": _mean_of_known([case.offers_to_move]),
        "review_length": _log_length_ratio(words, usual.review_words) if words else nan,
        "review_lateness": _lateness(case.review_posted, usual.review_times),
        "confidence": _mean_of_known([case.own.confidence]),
        "peer_confidence": _mean_of_known([peer.confidence for peer in case.peers]),
    }


def _response_features(
    response: ResponseFacts, usual: Distributions, rating: float, rebuttal_open: bool
) -> dict[str, float]:
    direct_words = response.words if usual.responds_to_all else response.direct_words
    direct = _log_length_ratio(direct_words or 0, usual.response_words)
    per_typical = TYPICAL_WORDS / usual.response_words
    # Until all responses are in, nobody knows which were the late ones.
    lateness = nan if rebuttal_open else _lateness(response.posted, usual.response_times)
    style = response.scores.mean(axis=0).tolist() if len(response.scores) else [nan] * 3
    return {
        "length": _log_length_ratio(response.words, usual.response_words),
        "direct_length": direct,
        "length_by_rating": direct * rating,
        "only_general": direct_words is None,
        "revisions": min(log1p(response.revisions * per_typical), _LIMIT + 1),
        "new_results": min(log1p(response.new_results * per_typical), _LIMIT),
        "quotes_an_offer": response.quotes_an_offer,
        "response_lateness": lateness,
        "last_minute": max(lateness - _LAST_MINUTE, 0),
        "similarity": _mean_of_known([response.similarity]),
        **dict(zip(RESPONSE_FEATURES["style"], style, strict=True)),
    }


def _clip(value: float) -> float:
    return max(-_LIMIT, min(float(value), _LIMIT))


def _log_length_ratio(words: int, usual: float) -> float:
    return _clip(log1p(words) - log1p(usual))


def _lateness(time: float | None, quantiles: Sequence[float]) -> float:
    """Return the share of the venue's posts that came before this time."""
    if time is None or not quantiles:
        return nan
    passed = bisect_right(quantiles, time)
    if passed in (0, len(quantiles)):
        return float(passed > 0)
    before, after = quantiles[passed - 1 : passed + 1]
    return (passed - 1 + (time - before) / (after - before)) / (len(quantiles) - 1)


def _mean_of_known(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return fsum(known) / len(known) if known else nan
