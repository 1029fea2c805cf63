"""The measures that the models are judged by, and the tables that report them.

A measure that the data leaves undefined is NaN. scikit-learn has most of them, but it checks its
input on every call, which would take most of the time of a bootstrap.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

from ..core.predictions import Floats, Integers

_RESAMPLES = 500


@dataclass(frozen=True, slots=True)
class MetricEstimate:
    """A measure's value, with its 95% interval. The bounds are NaN if it has none."""

    estimate: float
    low: float = np.nan
    high: float = np.nan


def accuracy(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(np.asarray(truth) == np.asarray(predicted)))


def confusion_table(
    truth: Integers, predicted: Integers, size: int, weights: Floats | None = None
) -> NDArray[Any]:
    """Count true classes in rows against predicted ones in columns. Both are numbered from 0."""
    return np.bincount(truth * size + predicted, weights, size * size).reshape(size, size)


def _confusion(truth: ArrayLike, predicted: ArrayLike) -> NDArray[np.int64]:
    """Return the confusion table of the classes that occur in either column."""
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    rows, columns = np.split(codes, 2)
    return confusion_table(rows, columns, len(classes))


def f1_by_class(confusions: NDArray[Any]) -> Floats:
    """Return each class's F1 in a confusion table or a stack of them. An absent class gets 0."""
    right = confusions.diagonal(axis1=-2, axis2=-1)
    named_and_true = confusions.sum(axis=-2) + confusions.sum(axis=-1)
    f1: Floats = 2 * right / np.where(named_and_true > 0, named_and_true, 1)
    return f1


def macro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(f1_by_class(_confusion(truth, predicted)).mean())


def weighted_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    confusion = _confusion(truth, predicted)
    return float(np.average(f1_by_class(confusion), weights=confusion.sum(axis=1)))


def mean_absolute_error(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(np.abs(np.subtract(truth, predicted))))


def distance_measure(truth: ArrayLike, predicted: ArrayLike, span: float) -> float:
    """Return DM, the HabNet paper's Eq. 4. `span` is the greatest distance on the scale."""
    return 1 - mean_absolute_error(truth, predicted) / span


def optimized_precision(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Return OP, the HabNet paper's Eq. 5, over the classes that occur in `truth`."""
    confusion = _confusion(truth, predicted)
    sizes = confusion.sum(axis=1)
    recalls = confusion.diagonal()[sizes > 0] / sizes[sizes > 0]
    if len(recalls) < 2 or not recalls.any():
        return np.nan
    imbalance = np.abs(recalls[:, None] - recalls).sum() / (2 * (len(recalls) - 1) * recalls.sum())
    return accuracy(truth, predicted) - float(imbalance)


def spearman(first: ArrayLike, second: ArrayLike) -> float:
    ranks = rankdata(first), rankdata(second)
    if any(len(np.unique(values)) < 2 for values in ranks):
        return np.nan
    return float(np.corrcoef(*ranks)[0, 1])


def auc(truth: ArrayLike, scores: ArrayLike) -> float:
    """Return the chance that a positive outscores a negative, counting ties as halves."""
    is_positive = np.asarray(truth, dtype=bool)
    positives, negatives = int(is_positive.sum()), int((~is_positive).sum())
    if not positives or not negatives:
        return np.nan
    wins = rankdata(scores)[is_positive].sum() - positives * (positives + 1) / 2
    return float(wins / positives / negatives)


def calibration_error(truth: ArrayLike, probabilities: ArrayLike, bins: int = 10) -> float:
    """Return the mean gap between predicted and real frequencies, in bins of equal size.

    Don't give it to `by_paper`. Resampling adds noise to each gap, and noise raises this measure,
    so the interval would lie too high and could miss the value itself.
    """
    gaps = np.subtract(probabilities, truth)[np.argsort(probabilities, kind="stable")]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, bins)) / len(gaps))


def by_paper(
    papers: Sequence[Hashable], metric: Callable[..., float], *columns: ArrayLike
) -> MetricEstimate:
    """Apply `metric` to the columns, with a bootstrap interval that draws whole papers."""
    if not len(papers):
        return MetricEstimate(np.nan)
    arrays = [np.asarray(column) for column in columns]
    numbers: dict[Hashable, int] = {}
    paper_of_row = np.array([numbers.setdefault(paper, len(numbers)) for paper in papers])
    random, count, values = np.random.default_rng(0), len(numbers), []
    for _ in range(_RESAMPLES):
        draws = np.bincount(random.integers(count, size=count), minlength=count)[paper_of_row]
        values.append(metric(*(array.repeat(draws, axis=0) for array in arrays)))
    defined = [value for value in values if not np.isnan(value)]
    low, high = np.quantile(defined, [0.025, 0.975]) if defined else (np.nan, np.nan)
    return MetricEstimate(metric(*arrays), float(low), float(high))


Cell = MetricEstimate | float | int | str
Row = dict[str, Cell]


@dataclass(frozen=True, slots=True)
class MetricTable:
    """A table for `chairside evaluate` to print: cells by the names of their row and column."""

    title: str
    rows: dict[str, Row]
