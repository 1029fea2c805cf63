"""Adapts the text's score to one venue's form and habits, from that venue's own ratings.

A ridge regression learns what the score misses from the review's encoding and the lengths of its
parts. It is solved from each fold's sums of products, so the cost is linear in the reviews.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...core.predictions_arrays import Floats
from ...core.predictions_readings import ReviewPart, TextPrediction

# With this many reviews or fewer nothing is learnt, and with twice as many half of it is used.
_HANDFUL = 100
# Ridge penalties on standardised features, in reviews: where as many weigh as much as the prior.
_LENGTH_PENALTY, _ENCODING_PENALTY = 200, 5000
# In characters. It keeps "None." from seeming far shorter than one short sentence.
_LENGTH_FLOOR = 50
# The score and the lengths come first among the features.
_PLAIN_FEATURES = 1 + len(ReviewPart)
# Features that hardly vary at a venue must not get huge weights.
_LEAST_VARIANCE = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class Adaptation:
    weights: Floats
    offset: float

    def score(self, prediction: TextPrediction) -> float:
        features = _features(prediction)
        # After a change of model, the service reads with the new one until its next fit.
        if len(features) != len(self.weights):
            return prediction.score
        return float(self.scores(features))

    def scores(self, features: Floats) -> Floats:
        adapted: Floats = features @ self.weights + self.offset
        return adapted


def adapt(
    predictions: Sequence[Sequence[TextPrediction]], ratings: Sequence[Floats]
) -> Iterator[tuple[Adaptation | None, Floats]]:
    """Both come in folds. For each fold: what the others teach, and their own adapted scores.

    Those scores come from fits that leave their own fold out as well. Otherwise they would agree
    too well with their ratings, and intervals would be too narrow.
    """
    width = max((len(_features(fold[0])) for fold in predictions if fold), default=1)
    tables = [_table(fold, width) for fold in predictions]
    sums = [_products(*fold) for fold in zip(tables, ratings, strict=True)]

    @cache
    def without(left_out: frozenset[int]) -> Adaptation | None:
        return _solve(np.sum([s for fold, s in enumerate(sums) if fold not in left_out], axis=0))

    def scores(fold: int, beside: int) -> Floats:
        fitted = without(frozenset({fold, beside}))
        return fitted.scores(tables[fold]) if fitted else tables[fold][:, 0].astype(float)

    folds = range(len(tables))
    for own in folds:
        others = np.concatenate([scores(fold, own) for fold in folds if fold != own])
        yield without(frozenset({own})), others


def _features(prediction: TextPrediction) -> Floats:
    lengths = np.zeros(len(ReviewPart))
    if prediction.sentence_parts is not None:
        starts, ends = prediction.sentence_spans.T
        lengths += np.bincount(prediction.sentence_parts, ends - starts, len(ReviewPart))
    return np.concatenate([[prediction.score], np.log(lengths + _LENGTH_FLOOR), prediction.vector])


def _table(predictions: Sequence[TextPrediction], width: int) -> Floats:
    return np.fromiter(map(_features, predictions), (np.float32, width), len(predictions))


def _products(table: Floats, ratings: Floats) -> Floats:
    """Of every two among the features, the rating and 1."""
    columns = np.column_stack([table, ratings, np.ones(len(table))])
    return columns.T @ columns


def _solve(products: Floats) -> Adaptation | None:
    count = products[-1, -1]
    if count <= _HANDFUL:
        return None
    means = products[-1, :-1] / count
    covariance = products[:-1, :-1] / count - np.outer(means, means)
    among, with_rating, of_rating = covariance[:-1, :-1], covariance[-1, :-1], covariance[-1, -1]
    # The score is in standard deviations of the ratings, so this is how each feature goes with
    # what the score leaves unexplained.
    with_rest = with_rating / np.sqrt(max(of_rating, _LEAST_VARIANCE)) - among[0]
    penalties = np.full(len(among), _ENCODING_PENALTY, dtype=float)
    penalties[:_PLAIN_FEATURES] = _LENGTH_PENALTY
    ridge = np.diag(penalties * (among.diagonal() + _LEAST_VARIANCE) / count)
    weights = np.linalg.solve(among + ridge, with_rest) * (1 - _HANDFUL / count)
    offset = -float(weights @ means[:-1])
    weights[0] += 1
    return Adaptation(weights, offset)
