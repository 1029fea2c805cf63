"""The measures that the models are judged by, and the tables that report them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

from ..core.predictions import Floats, Integers

# The measures that the models are judged by. One that the data leaves undefined is NaN.

_RESAMPLES = 500


@dataclass(frozen=True, slots=True)
class MetricEstimate:
    """With a 95% interval."""

    estimate: float
    low: float
    high: float


def accuracy(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(np.asarray(truth) == np.asarray(predicted)))


def confusion_table(
    truth: Integers, predicted: Integers, size: int, weights: Floats | None = None
) -> NDArray[Any]:
    """Rows are true classes and columns predicted ones, both numbered from 0 to `size` - 1."""
    return np.bincount(truth * size + predicted, weights, size * size).reshape(size, size)


def _confusion(truth: ArrayLike, predicted: ArrayLike) -> NDArray[np.int64]:
    """Over the classes that occur in either."""
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    rows, columns = np.split(codes, 2)
    return confusion_table(rows, columns, len(classes))


def f1_by_class(confusions: NDArray[Any]) -> Floats:
    """Of one confusion table, or of each in a stack. A class that never occurs has 0."""
    right = confusions.diagonal(axis1=-2, axis2=-1)
    named_and_true = confusions.sum(axis=-2) + confusions.sum(axis=-1)
    f1: Floats = 2 * right / np.where(named_and_true > 0, named_and_true, 1)
    return f1


def macro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(f1_by_class(_confusion(truth, predicted)).mean())


def micro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    """With one label an item, every miss is also a false alarm, so this equals the accuracy."""
    return accuracy(truth, predicted)


def weighted_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    confusion = _confusion(truth, predicted)
    return float(np.average(f1_by_class(confusion), weights=confusion.sum(axis=1)))


def mean_absolute_error(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(np.abs(np.subtract(truth, predicted))))


def distance_measure(truth: ArrayLike, predicted: ArrayLike, span: float) -> float:
    """DM, the HabNet paper's Eq. 4. `span` is the greatest distance on the scale."""
    return 1 - mean_absolute_error(truth, predicted) / span


def optimized_precision(truth: ArrayLike, predicted: ArrayLike) -> float:
    """OP, the HabNet paper's Eq. 5, over the classes that occur in `truth`."""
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
    """The chance that a positive outscores a negative, with ties as halves."""
    is_positive = np.asarray(truth, dtype=bool)
    positives, negatives = int(is_positive.sum()), int((~is_positive).sum())
    if not positives or not negatives:
        return np.nan
    wins = rankdata(scores)[is_positive].sum() - positives * (positives + 1) / 2
    return float(wins / positives / negatives)


def calibration_error(truth: ArrayLike, probabilities: ArrayLike, bins: int = 10) -> float:
    """The mean gap between predicted and real frequencies, in bins of equal size."""
    gaps = np.subtract(probabilities, truth)[np.argsort(probabilities, kind="stable")]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, bins)) / len(gaps))


def bootstrap(
    statistic: Callable[[NDArray[np.intp]], float], groups: Sequence[Hashable], seed: int = 0
) -> MetricEstimate:
    """`statistic` takes row numbers. Rows of one group, such as a paper, are drawn together."""
    if not len(groups):
        return MetricEstimate(np.nan, np.nan, np.nan)
    numbers: dict[Hashable, int] = {}
    owners = np.array([numbers.setdefault(group, len(numbers)) for group in groups])
    rows, random = np.arange(len(owners)), np.random.default_rng(seed)
    values = []
    for _ in range(_RESAMPLES):
        draws = np.bincount(
            random.integers(len(numbers), size=len(numbers)), minlength=len(numbers)
        )
        values.append(statistic(np.repeat(rows, draws[owners])))
    defined = [value for value in values if not np.isnan(value)]
    low, high = np.quantile(defined, [0.025, 0.975]) if defined else (np.nan, np.nan)
    return MetricEstimate(statistic(rows), float(low), float(high))


Cell = MetricEstimate | float | int | str
Row = dict[str, Cell]


@dataclass(frozen=True, slots=True)
class MetricTable:
    title: str
    rows: dict[str, Row]


def by_paper(
    papers: Sequence[Hashable], metric: Callable[..., float], *columns: ArrayLike
) -> MetricEstimate:
    """`metric` of the columns, with an interval from drawing whole papers."""
    arrays = [np.asarray(column) for column in columns]
    return bootstrap(lambda rows: metric(*(array[rows] for array in arrays)), papers)
