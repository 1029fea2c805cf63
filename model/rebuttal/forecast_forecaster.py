"""Multinomial logistic regression from a review's features to its reviewer's move."""

from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import softmax

from ...core.config import StrictModel
from ...core.predictions_arrays import Floats, Integers
from .answers.exchange import Mask
from .cases import DECREASE, INCREASE, KEEP
from .features import NAMES, STAGES, DesignMatrix, Stage

# No input counts for more than this many standard deviations, however odd the venue.
_LIMIT = 6
# Falls are so rare that macro-F1 would name one at a few percent, and that misleads.
_LEAST_NAMED_FALL = 0.15


Moments = dict[str, tuple[float, float]]
"""The mean and standard deviation of each feature that varied in training. No other counts."""


class Head(StrictModel):
    """Log odds against keeping the rating."""

    intercepts: tuple[float, float]
    weights: dict[str, tuple[float, float]]
    """For each standardised feature: of an increase and of a decrease."""

    def matrix(self) -> Floats:
        """A row for each feature, and then the intercepts."""
        return np.array([*(self.weights[name] for name in NAMES), self.intercepts])


class Forecaster(StrictModel):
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
        """(cases, features and then the intercept, 2): what each adds to the two log odds."""
        weights = np.stack([self.heads[stage].matrix() for stage in STAGES])[design.stages]
        parts: Floats = standardise(design, self.moments)[:, :, None] * weights
        return parts

    def probabilities(self, design: DesignMatrix) -> Floats:
        return chances_from(self.contributions(design).sum(axis=1), design.possible)

    def labels(self, probabilities: Floats) -> Integers:
        return labels_from(probabilities, self.thresholds)


def standardise(design: DesignMatrix, moments: Moments) -> Floats:
    """An unknown value counts as the usual one. The last column is 1, for the intercept."""
    centre, spread = np.array([moments.get(name, (np.nan, 1)) for name in NAMES]).T
    standard = np.clip(np.nan_to_num((design.features - centre) / spread), -_LIMIT, _LIMIT)
    return np.column_stack([standard, np.ones(len(standard))])


def chances_from(log_odds: Floats, possible: Mask) -> Floats:
    logits = np.where(possible, np.insert(log_odds, KEEP, 0, axis=1), -np.inf)
    chances: Floats = softmax(logits, axis=1)
    return chances


def labels_from(probabilities: Floats, thresholds: tuple[float, float]) -> Integers:
    """The change that is furthest past its threshold, if either is."""
    ratios = probabilities / (thresholds[0], 1, max(thresholds[1], _LEAST_NAMED_FALL))
    ratios[probabilities[:, DECREASE] <= probabilities[:, INCREASE], DECREASE] = 0
    ratios[:, KEEP] = 1
    labels: Integers = ratios.argmax(axis=1)
    return labels
