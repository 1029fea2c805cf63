"""The linear parts: the n-gram member, and the blends that join the members."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from ..habnet.manifest import Blend
from ..habnet.tokens_ngrams import Ids, NGrams, WordIds, ngram_keys

_FEWEST_REVIEWS = 4
_MOST_NGRAMS = 300_000
_SHRINKAGE, _LEAST_IMPORTANCE = 10, 0.05
_RIDGE_PENALTY = 2.5
# With fewer decisions than this, the odds follow the reviews' mean score as they do at ICLR.
_FEWEST_OF_EACH_DECISION = 10
_USUAL_SLOPE, _USUAL_ODDS = 3, -0.9


def fit_ngrams(reviews: Sequence[WordIds], targets: Sequence[float]) -> NGrams:
    counted = [np.unique(ngram_keys(words), return_counts=True) for words in reviews]
    keys, frequencies = np.unique(np.concatenate([k for k, _ in counted]), return_counts=True)
    commonest = np.sort(np.argsort(-frequencies, kind="stable")[:_MOST_NGRAMS])
    kept = commonest[frequencies[commonest] >= _FEWEST_REVIEWS]
    keys, frequencies = keys[kept], frequencies[kept]
    ones = np.ones(len(keys), dtype=np.float32)
    present = _matrix(NGrams(keys, ones, ones), counted) > 0
    # In place of IDF: how far the ratings that go with an n-gram lean, shrunk if it is rare.
    lean = np.abs(present.T @ (np.array(targets) - np.mean(targets))) / (frequencies + _SHRINKAGE)
    importance = (lean + _LEAST_IMPORTANCE).astype(np.float32)
    matrix = _matrix(NGrams(keys, importance, ones), counted)
    weights = Ridge(_RIDGE_PENALTY, tol=1e-3).fit(matrix, targets).coef_
    return NGrams(keys, importance, weights.astype(np.float32))


def _matrix(ngrams: NGrams, counted: Sequence[tuple[Ids, Ids]]) -> sparse.csr_array:
    columns, values = [], []
    for review in counted:
        places, amounts = ngrams.features(*review)
        columns.append(places[amounts > 0].astype(np.int32))
        values.append(amounts[amounts > 0].astype(np.float32))
    bounds = np.cumsum([0, *map(len, columns)])
    shape = len(counted), len(ngrams.keys)
    return sparse.csr_array((np.concatenate(values), np.concatenate(columns), bounds), shape)


def fit_review_blend(scores: Sequence[ArrayLike], targets: Sequence[float]) -> Blend:
    fit = LinearRegression(positive=True).fit(np.column_stack(scores), targets)
    return Blend(weights=tuple(fit.coef_), bias=fit.intercept_)


def fit_paper_blend(columns: Sequence[ArrayLike], accepted: Sequence[bool | None]) -> Blend:
    """The last column is the mean score of the paper's reviews."""
    decided = [index for index, outcome in enumerate(accepted) if outcome is not None]
    outcomes = [accepted[index] for index in decided]
    if min(outcomes.count(True), outcomes.count(False)) < _FEWEST_OF_EACH_DECISION:
        return Blend(weights=(0,) * (len(columns) - 1) + (_USUAL_SLOPE,), bias=_USUAL_ODDS)
    fit = LogisticRegression().fit(np.column_stack(columns)[decided], outcomes)
    return Blend(weights=tuple(fit.coef_[0]), bias=fit.intercept_[0])
