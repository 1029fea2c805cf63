"""Repeats the experiment of Gao et al. on a past venue: their Tables 8, 9, 10, 12 and 13."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from ...core.predictions_arrays import Floats, Integers
from ...core.progress_callback import Advance, Progress
from ..metrics import confusion_table, f1_by_class
from ..metrics_figures import MetricTable, Row
from ..rebuttal.cases import DECREASE, INCREASE, KEEP, MOVES
from ..training.rebuttal import Examples
from .gao_protocol_paper_features import feature_sets, gao_features
from .gao_protocol_protocol import FOLDS, GaoClassifier, benchmark_rows, grouped_folds, is_enough

_CLASSES = {"INC": INCREASE, "DEC": DECREASE, "KEEP": KEEP}
_MAJORITY, _RANDOM, _ALL = "Majority Baseline", "Random Baseline", "All"
# The paper's mean ratings of 3 to 4.5, as shares of its scale from 1 to 6.
_BORDERLINE = (0.4, 0.7)


@dataclass
class _Results:
    """Of every fold of every repeat."""

    size: int
    confusions: dict[str, list[Integers]] = field(default_factory=lambda: defaultdict(list))
    weights: dict[str, list[Floats]] = field(default_factory=lambda: defaultdict(list))

    def by_repeat(self, name: str) -> tuple[Floats, Floats, Floats]:
        """Folds are pooled, since one alone often has no fall in it."""
        return _scores(np.reshape(self.confusions[name], (-1, FOLDS, 3, 3)).sum(axis=1))

    def by_fold(self, name: str) -> Floats:
        macro_f1: Floats = f1_by_class(np.array(self.confusions[name])).mean(axis=1)
        return macro_f1


def run_protocol(
    examples: Examples, classifier: str, repeats: int, progress: Progress
) -> Iterator[MetricTable]:
    features, full = gao_features(examples.cases), benchmark_rows(examples)
    is_borderline = features["all_mean"].round(9).between(*_BORDERLINE).to_numpy()
    subsets = {"BRD": full[is_borderline[full]], "Full": full}
    subsets = {name: rows for name, rows in subsets.items() if is_enough(examples, rows)}
    advance = progress("Cross-validating", len(subsets) * repeats * FOLDS)
    results = {
        name: _cross_validate(
            features.iloc[rows], examples.take(rows), classifier, repeats, advance
        )
        for name, rows in subsets.items()
    }
    sizes = ", ".join(f"{name} has {result.size:,} reviews" for name, result in results.items())
    yield MetricTable(
        f"Table 8: macro-F1 ({sizes})",
        {
            row: {name: float(r.by_repeat(row)[2].mean()) for name, r in results.items()}
            for row in results["Full"].confusions
        },
    )
    for name, weights_table, classes_table in (("Full", 9, 12), ("BRD", 10, 13)):
        if result := results.get(name):
            if result.weights:
                yield MetricTable(f"Table {weights_table}: weights on {name}", _weights(result))
            yield MetricTable(f"Table {classes_table}: each class on {name}", _classes(result))
            yield MetricTable(
                f"Two-tailed p of the gap in macro-F1 on {name}", _significance(result)
            )


def _cross_validate(
    features: pd.DataFrame, examples: Examples, classifier: str, repeats: int, advance: Advance
) -> _Results:
    random, moves = np.random.default_rng(0), examples.moves
    sets = feature_sets(features.columns.tolist())
    values = {name: features[columns].to_numpy() for name, columns in sets.items()}
    results = _Results(len(moves))
    for _ in range(repeats):
        for train, test in grouped_folds(examples.papers, random):
            methods = {
                name: GaoClassifier.fit(table[train], moves[train], random, classifier)
                for name, table in values.items()
            }
            guesses = {name: method.predict(values[name][test]) for name, method in methods.items()}
            guesses[_MAJORITY] = np.full(len(test), np.bincount(moves[train]).argmax())
            guesses[_RANDOM] = random.integers(len(MOVES), size=len(test))
            for name, guess in guesses.items():
                results.confusions[name].append(confusion_table(moves[test], guess, len(MOVES)))
            for column, weights in methods[_ALL].weights().items():
                results.weights[sets[_ALL][column]].append(weights)
            advance(1)
    return results


def _scores(confusions: Integers) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and F1 of each class, for a stack of tables with the truth in rows."""
    right = confusions.diagonal(axis1=1, axis2=2)
    named, true = confusions.sum(axis=1), confusions.sum(axis=2)
    return right / named.clip(1), right / true.clip(1), f1_by_class(confusions)


def _weights(results: _Results) -> dict[str, Row]:
    """Means over the folds that kept the feature, for those that most folds kept."""
    folds = len(results.confusions[_ALL])
    means = {name: np.mean(w, axis=0) for name, w in results.weights.items() if len(w) >= folds / 2}
    return {
        name: {
            **{label: float(means[name][move]) for label, move in _CLASSES.items()},
            "share of folds": len(results.weights[name]) / folds,
        }
        for name in sorted(means, key=lambda name: -np.abs(means[name]).max())
    }


def _classes(results: _Results) -> dict[str, Row]:
    return {
        name: {
            f"{label}-{measure}": float(values[:, move].mean())
            for label, move in _CLASSES.items()
            for measure, values in zip(("p", "r", "f1"), results.by_repeat(name), strict=True)
        }
        for name in results.confusions
    }


def _significance(results: _Results) -> dict[str, Row]:
    return {
        name: {
            f"against {other}": corrected_t_test(results.by_fold(name) - results.by_fold(other))
            for other in (_MAJORITY, _RANDOM, _ALL)
        }
        for name in results.confusions
        if name not in (_MAJORITY, _RANDOM)
    }


def corrected_t_test(gaps: Floats) -> float:
    """Folds share training rows, so a plain t-test finds anything significant in enough repeats.

    This one widens the variance as Nadeau and Bengio (2003) propose.
    """
    variance = gaps.var(ddof=1) * (1 / len(gaps) + 1 / (FOLDS - 1))
    if not variance:
        return float(not gaps.any())
    return float(2 * stats.t.sf(abs(gaps.mean()) / np.sqrt(variance), len(gaps) - 1))
