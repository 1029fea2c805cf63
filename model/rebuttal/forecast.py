"""Forecasts each reviewer's move, gives the reasons, and finds the chance of crossing the line."""

from collections.abc import Mapping
from functools import lru_cache
from math import exp
from statistics import fmean
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri, softmax

from ...core.acceptance import AcceptanceLine
from ...core.config import StrictModel
from ...core.predictions import Crossing, Floats, Forecast, Integers, Move
from ...core.scales import Scale
from ...core.venue import Paper
from .cases import DECREASE, INCREASE, KEEP, ForecastCase
from .exchange import Mask
from .features import GROUPS, NAMES, STAGES, DesignMatrix, Stage

# No input counts for more than this many standard deviations, however odd the venue.
_LIMIT = 6
# Falls are so rare that macro-F1 would name one at a few percent, and that misleads.
_LEAST_NAMED_FALL = 0.15


Moments = dict[str, tuple[float, float]]
"""The mean and standard deviation of each feature that varied in training. Others are ignored."""


class Head(StrictModel):
    """One stage's weights for the log odds of a rise and of a fall, against keeping the rating."""

    intercepts: tuple[float, float]
    weights: dict[str, tuple[float, float]]
    """For each standardised feature: of an increase and of a decrease."""

    def matrix(self) -> Floats:
        """Return the weights with a row for each feature, and the intercepts as the last row."""
        return np.array([*(self.weights[name] for name in NAMES), self.intercepts])


class Forecaster(StrictModel):
    """A multinomial logistic regression of a reviewer's move. It is saved as JSON."""

    moments: Moments
    heads: dict[Stage, Head]
    thresholds: tuple[float, float]
    """The chances from which an increase, and a decrease, is named."""
    step_decay: float
    """A move that is longer by this share of the scale is e times rarer."""
    correlation: float
    """Between the leanings of one submission's reviewers, beyond what the features explain."""
    training: dict[str, Any] = Field(default_factory=dict)
    """What it was fitted on. For people; nothing reads it."""

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        if [set(head.weights) for head in self.heads.values()] != [set(NAMES)] * len(STAGES):
            raise ValueError("the weights are for other features")
        return self

    def contributions(self, design: DesignMatrix) -> Floats:
        """Return what each feature adds to the two log odds, as (cases, features + 1, 2)."""
        weights = np.stack([self.heads[stage].matrix() for stage in STAGES])[design.stages]
        parts: Floats = standardise(design, self.moments)[:, :, None] * weights
        return parts

    def probabilities(self, design: DesignMatrix) -> Floats:
        return chances_from(self.contributions(design).sum(axis=1), design.possible)

    def labels(self, probabilities: Floats) -> Integers:
        return labels_from(probabilities, self.thresholds)


def standardise(design: DesignMatrix, moments: Moments) -> Floats:
    """Standardise the features, with 0 for an unknown one, and add a column of ones."""
    centre, spread = np.array([moments.get(name, (np.nan, 1)) for name in NAMES]).T
    standard = np.clip(np.nan_to_num((design.features - centre) / spread), -_LIMIT, _LIMIT)
    return np.column_stack([standard, np.ones(len(standard))])


def chances_from(log_odds: Floats, possible: Mask) -> Floats:
    """Turn the two log odds into the chances of the three moves. Impossible ones get 0."""
    logits = np.where(possible, np.insert(log_odds, KEEP, 0, axis=1), -np.inf)
    chances: Floats = softmax(logits, axis=1)
    return chances


def labels_from(probabilities: Floats, thresholds: tuple[float, float]) -> Integers:
    """Name the change that is furthest past its threshold, or `KEEP` if neither is past it."""
    ratios = probabilities / (thresholds[0], 1, max(thresholds[1], _LEAST_NAMED_FALL))
    ratios[probabilities[:, DECREASE] <= probabilities[:, INCREASE], DECREASE] = 0
    ratios[:, KEEP] = 1
    labels: Integers = ratios.argmax(axis=1)
    return labels


_FACTORS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
FACTOR_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_FINEST_GRID = 200
# The work grows with the square of the panel. A larger one is a mistake in the input.
_LARGEST_PANEL = 30


def given_factor(probabilities: Floats, correlation: float) -> Floats:
    """Return the moves' chances at each value of the shared factor: (factors, reviews, moves).

    Their average by `FACTOR_WEIGHTS` is `probabilities` again.
    """
    shift = np.sqrt(correlation) * _FACTORS[:, None]
    rest = np.sqrt(1 - correlation)
    up = ndtr((ndtri(probabilities[:, INCREASE]) + shift) / rest)
    down = ndtr((ndtri(probabilities[:, DECREASE]) - shift) / rest)
    return np.stack([up, np.maximum(1 - up - down, 0), down], axis=-1)


def step_chances(distances: Floats, decay: float) -> Floats:
    """Return the chance that a move ends at each of `distances`, given as shares of the scale."""
    weights = np.exp(-distances / decay)
    chances: Floats = weights / (weights.sum() or 1)
    return chances


def crossing(
    paper: Paper, forecasts: Mapping[str, Forecast], line: AcceptanceLine, model: Forecaster
) -> Crossing | None:
    """Return the chance that the reviewers' moves carry the mean across the acceptance line.

    One rebuttal persuades several reviewers or none, so their moves share one normal factor (a
    Gaussian copula). Given the factor they are independent, and their sum is a convolution. The
    result is None unless every rated review has a forecast.
    """
    ratings, chances = [], []
    for thread in paper.threads:
        basis, forecast = thread.forecast_basis, forecasts.get(thread.id)
        if basis and basis.rating is not None and forecast:
            ratings.append(basis.rating)
            chances.append((forecast.p_increase, forecast.p_keep, forecast.p_decrease))
        elif thread.review.rating is not None:
            return None
    if not 0 < len(ratings) <= _LARGEST_PANEL:
        return None
    scale, mean = paper.scale, fmean(ratings)
    spectra = np.array([_spectra(scale, r, model.step_decay, len(ratings)) for r in ratings])
    each = given_factor(np.array(chances), model.correlation).swapaxes(0, 1) @ spectra
    upward, crosses = not line.is_reached_by(mean), _crosses(scale, line, mean, len(ratings))
    totals = np.fft.irfft(FACTOR_WEIGHTS @ each.prod(axis=0), len(crosses))
    probability = min(max(round(float(totals[crosses].sum()), 9), 0.0), 1.0)
    return Crossing(probability=probability, upward=upward, mean_before=mean)


@lru_cache(maxsize=1024)
def _crosses(scale: Scale, line: AcceptanceLine, mean: float, panel: int) -> Mask:
    """Tell for each total gain of a panel whether its mean ends on the other side of the line."""
    reach = _grid(scale) * panel
    gains = np.arange(-reach, reach + 1) / _grid(scale) / panel * scale.span
    ends = (mean + gains * scale.direction).tolist()
    return np.array([line.is_reached_by(end) != line.is_reached_by(mean) for end in ends])


@lru_cache(maxsize=256)
def _spectra(scale: Scale, rating: float, decay: float, panel: int) -> NDArray[np.complex128]:
    """Return the Fourier transforms of `_moves`, padded to hold the sum of a whole panel's."""
    return np.fft.rfft(_moves(scale, rating, decay), 2 * _grid(scale) * panel + 1)


@lru_cache(maxsize=16)
def _grid(scale: Scale) -> int:
    """Return the fewest equal steps that meet all the scale's values, so that ties are exact."""
    units = np.array([scale.to_unit(value) for value in scale.values])
    exact = (n for n in range(1, _FINEST_GRID) if np.allclose(units * n, np.round(units * n)))
    return next(exact, _FINEST_GRID)


def _moves(scale: Scale, rating: float, decay: float) -> Floats:
    """Return each move's chance of each gain, from minus to plus the whole scale."""
    grid = _grid(scale)
    gains = np.array([scale.to_unit(value) for value in scale.values]) - scale.to_unit(rating)
    table = np.zeros((3, 2 * grid + 1))
    for row, reachable in zip(
        table, (gains[gains > 0], np.zeros(1), gains[gains < 0]), strict=True
    ):
        cells = np.clip(np.round(reachable * grid).astype(int) + grid, 0, 2 * grid)
        np.add.at(row, cells, step_chances(np.abs(reachable), decay))
    return table


_MOST_REASONS = 2
# In log odds: less than this changes a chance by under a fifth of itself.
_NOTICEABLE = 0.18
_FEW_ABOVE = 0.15
# A chair could not check the three sentence scorers' effect, so it is never given as a reason.
_NAMED = {group: names for group, names in GROUPS.items() if group != "style"}
_MEMBERS = np.array([[name in names for name in NAMES] for names in _NAMED.values()], float)

# A sentence for each group, and its words for a first feature that is below and above the usual.
_CONTRASTS = {
    "text": ("The review's text is {} than its rating", "harsher", "kinder"),
    "peer_text": ("The other reviews' texts are {} than their ratings", "harsher", "kinder"),
    "offer": ("The review {} of changing the score", "does not speak", "speaks"),
    "review_length": ("The review is {} than usual", "shorter", "longer"),
    "review_time": ("The review came in {} than most", "earlier", "later"),
    "confidence": ("The reviewer is {} confident than most", "less", "more"),
    "peer_confidence": ("The other reviewers are {} confident than most", "less", "more"),
    "revisions": ("The response says {} about changes already made", "little", "much"),
    "quoted_offer": ("The response quotes {} to change the score", "no offer", "an offer"),
    "response_time": ("The response came {} than most", "earlier", "later"),
    "similarity": ("The response's words are {} the review's", "far from", "close to"),
}


def explain(
    case: ForecastCase,
    stage: Stage,
    features: Floats,
    pushes: Floats,
    moments: Moments,
    change: Move,
) -> tuple[str, ...]:
    """Give the main reasons for a forecast, as sentences for a chair.

    `pushes` is what each feature adds to the log odds of `change`.
    """
    named = dict(zip(NAMES, features.tolist(), strict=True))
    by_group = dict(zip(_NAMED, (_MEMBERS @ pushes).tolist(), strict=True))
    noun, direction = ("a rise", 1) if change is Move.INCREASE else ("a fall", -1)
    if not _ratings_show(named, by_group["ratings"] * direction):
        del by_group["ratings"]
    reasons = [
        f"{_fact(group, case, named, moments)}, which makes {noun} "
        f"{'more' if push > 0 else 'less'} likely."
        for group, push in sorted(by_group.items(), key=lambda pair: -abs(pair[1]))[:_MOST_REASONS]
        if abs(push) >= _NOTICEABLE
    ]
    if stage is Stage.UNANSWERED:
        reasons.insert(0, "The authors did not respond, and then few reviewers move.")
    if case.scale.to_unit(case.own.rating) >= 1:
        best = "The rating is already the best on the scale."
        reasons = [best, *reasons] if change is Move.DECREASE else [best]
    return tuple(reasons[:_MOST_REASONS]) or ("No single reason stands out.",)


def _ratings_show(named: Mapping[str, float], upward_push: float) -> bool:
    """Tell whether a reader would see in the ratings what the model does."""
    is_high = exp(named["log_share_above"]) < _FEW_ABOVE
    return named["peer_gap"] * upward_push > 0 or (is_high and upward_push < 0)


def _fact(group: str, case: ForecastCase, named: Mapping[str, float], moments: Moments) -> str:
    match group:
        case "ratings":
            return _ratings(case, exp(named["log_share_above"]))
        case "length" if named["only_general"]:
            return "The authors wrote only to all reviewers at once"
        case "length":
            words = case.response.words if case.response else 0
            size = "shorter" if named["length"] < 0 else "longer"
            return f"The response, at {words:,} words, is {size} than usual"
    sentence, below, above = _CONTRASTS[group]
    first = GROUPS[group][0]
    return sentence.format(above if named[first] > moments.get(first, (0, 1))[0] else below)


def _ratings(case: ForecastCase, share_above: float) -> str:
    own = f"This reviewer gave {case.own.rating:g}"
    if share_above < _FEW_ABOVE and case.scale.to_unit(case.own.rating) < 1:
        own += " (few ratings here are better)"
    if not case.peers:
        return own
    others = "the others averaged" if len(case.peers) > 1 else "the other"
    return f"{own} and {others} {round(fmean(peer.rating for peer in case.peers), 1):g}"
