from math import isnan

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score

from chairside.model import metrics

# Recalls are 2/3, 1/2 and 1, and F1 is 4/5, 1/2 and 2/3.
TRUTH, PREDICTED = [1, 1, 1, 2, 2, 4], [1, 1, 2, 2, 4, 4]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (metrics.accuracy, 4 / 6),
        (metrics.macro_f1, (4 / 5 + 1 / 2 + 2 / 3) / 3),
        (metrics.weighted_f1, (3 * 4 / 5 + 2 * 1 / 2 + 2 / 3) / 6),
        (metrics.mean_absolute_error, 3 / 6),
        (lambda *columns: metrics.distance_measure(*columns, span=9), 1 - 0.5 / 9),
        (metrics.optimized_precision, 4 / 6 - 2 * (1 / 6 + 1 / 3 + 1 / 2) / (2 * 2 * 13 / 6)),
    ],
)
def test_worked_example(metric, expected):
    assert metric(TRUTH, PREDICTED) == pytest.approx(expected)


def test_f1_of_weighted_tables_in_a_stack_with_a_class_that_never_occurs():
    truth, predicted, weights = np.array([0, 0, 1]), np.array([0, 1, 1]), np.array([0.1, 0.2, 0.1])
    tables = [metrics.confusion_table(truth, predicted, 3, each) for each in (None, weights)]
    expected = np.array([[2 / 3, 2 / 3, 0], [1 / 2, 1 / 2, 0]])
    assert metrics.f1_by_class(np.array(tables)) == pytest.approx(expected)


def test_calibration_error_of_a_worked_example():
    # The lower bin predicts 0.2 for a share of 0.5, and the upper 0.8 for 1.
    error = metrics.calibration_error([1, 0, 1, 1], [0.9, 0.1, 0.3, 0.7], bins=2)
    assert error == pytest.approx((0.3 + 0.2) / 2)


def test_agrees_with_scipy_and_scikit_learn():
    truth, predicted = np.random.default_rng(0).integers([[5], [7]], size=(2, 200))
    for ours, average in [
        (metrics.macro_f1, "macro"),
        (metrics.accuracy, "micro"),
        (metrics.weighted_f1, "weighted"),
    ]:
        assert ours(truth, predicted) == pytest.approx(f1_score(truth, predicted, average=average))
    assert metrics.spearman(truth, predicted) == pytest.approx(spearmanr(truth, predicted)[0])
    assert metrics.auc(truth > 2, predicted) == pytest.approx(roc_auc_score(truth > 2, predicted))


def test_undefined_measures_are_nan():
    assert isnan(metrics.spearman([1, 1], [1, 2]))
    assert isnan(metrics.auc([True, True], [1, 2]))
    assert isnan(metrics.optimized_precision([1, 1], [1, 2]))
    assert isnan(metrics.by_paper([], len, []).estimate)


def test_copies_within_a_paper_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=100)
    single = metrics.by_paper(range(100), np.mean, values)
    copied = metrics.by_paper(np.arange(400) // 4, np.mean, values.repeat(4))
    assert single.high - single.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.15)
    assert (copied.low, copied.high) == pytest.approx((single.low, single.high))
