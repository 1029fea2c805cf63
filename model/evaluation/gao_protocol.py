"""Repeats the experiment of Gao et al. (2019), with their features and classifier."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import log1p, nan
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import xlogy
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from ...core.errors import ChairsideError
from ...core.predictions import Floats, Integers
from ...core.progress_callback import Advance, Progress
from ..metrics import MetricTable, Row, confusion_table, f1_by_class
from ..rebuttal.cases import DECREASE, INCREASE, KEEP, MOVES, ForecastCase
from ..training.rebuttal import ForecastExamples

_STATISTICS = ("max", "min", "mean", "median", "std")
_QUALITIES = ("spec", "plt", "cvc")


def gao_features(cases: Sequence[ForecastCase]) -> pd.DataFrame:
    """Compute the features of Gao et al., under the names of their Table 14.

    Ratings run from 0 for the worst to 1 for the best. Unknown values are NaN.
    """
    own = np.array([case.scale.to_unit(case.own.rating) for case in cases])
    peers = [[case.scale.to_unit(peer.rating) for peer in case.peers] for case in cases]
    confidences = [[p.confidence for p in c.peers if p.confidence is not None] for c in cases]
    columns = {
        "self_before": own,
        "self_before**2": own**2,
        "self_conf": np.array([case.own.confidence for case in cases], float),
        **_statistics("oth", peers),
        **_statistics("oth_conf", confidences),
        **_statistics("all", [[mine, *others] for mine, others in zip(own, peers, strict=True)]),
    }
    for group in ("oth", "all"):
        for statistic in ("mean", "median", "max"):
            columns[f"{group}_{statistic}-self"] = columns[f"{group}_{statistic}"] - own
        columns[f"self-{group}_min"] = own - columns[f"{group}_min"]

    responses = [case.response for case in cases]
    for index, name in enumerate(_QUALITIES):
        columns |= _statistics(name, [r.scores[:, index].tolist() if r else [] for r in responses])
    columns["log_leng"] = np.array([log1p(r.words) if r else 0 for r in responses])
    columns["sim"] = np.array([r.similarity if r else nan for r in responses], float)
    return pd.DataFrame(columns)


def feature_sets(names: Sequence[str]) -> dict[str, list[str]]:
    """Return the sets of features that the paper's Table 8 compares."""
    sets = {
        prefix: [name for name in names if name.startswith(prefix)]
        for prefix in (*_QUALITIES, "log_leng", "sim")
    }
    text = [name for members in sets.values() for name in members]
    score = [name for name in names if name not in text]
    return sets | {"Score": score, "All but Score": text, "All": list(names)}


def _statistics(prefix: str, groups: Sequence[Sequence[float]]) -> dict[str, Floats]:
    values = pd.Series([value for group in groups for value in group], dtype=float)
    by_group = values.groupby(np.repeat(np.arange(len(groups)), [len(group) for group in groups]))
    results = (by_group.max(), by_group.min(), by_group.mean(), by_group.median(), by_group.std(0))
    return {
        f"{prefix}_{name}": result.reindex(range(len(groups))).to_numpy()
        for name, result in zip(_STATISTICS, results, strict=True)
    }


FOLDS = 10
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "logistic": lambda: LogisticRegression(solver="newton-cholesky"),
    "forest": lambda: RandomForestClassifier(min_samples_leaf=5, random_state=0),
    "tree": lambda: DecisionTreeClassifier(min_samples_leaf=20, random_state=0),
    "svm": SVC,
    "gaussian-process": GaussianProcessClassifier,
}
_BINS = 10
_CORRELATED = 0.5


def benchmark_rows(examples: ForecastExamples) -> Integers:
    """Return the paper's Full set: reviews with a direct response and two or more peers.

    Without a response almost nobody moves, so counting those reviews would flatter any method.
    """
    rows = np.flatnonzero([c.has_direct_response and len(c.peers) > 1 for c in examples.cases])
    if not is_enough(examples, rows):
        raise ChairsideError(
            "Too few reviews have a known earlier rating, a direct response and two peers. "
            f"Measuring needs {FOLDS} submissions with a changed rating and {FOLDS} without."
        )
    return rows


def is_enough(examples: ForecastExamples, rows: Integers) -> bool:
    """Tell whether every fold can get a paper with a changed rating, and one with a kept one."""
    is_kept, papers = examples.moves[rows] == KEEP, examples.papers[rows]
    return all(len(np.unique(papers[side])) >= FOLDS for side in (is_kept, ~is_kept))


def grouped_folds(
    papers: Integers, random: np.random.Generator
) -> Iterator[tuple[Integers, Integers]]:
    """Yield each fold's training and test rows. The reviews of one paper stay together."""
    names, paper_of = np.unique(papers, return_inverse=True)
    fold_of = (random.permutation(len(names)) % FOLDS)[paper_of]
    for fold in np.unique(fold_of):
        yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)


def information_gain(column: Floats, moves: Integers) -> float:
    """Return what a feature, cut into deciles, tells about the move, in nats."""
    cuts = np.unique(np.quantile(column, np.arange(1, _BINS) / _BINS))
    cells = np.searchsorted(cuts, column) * len(MOVES) + moves
    joint = np.bincount(cells, minlength=_BINS * len(MOVES)).reshape(_BINS, -1) / len(moves)
    by_bin, by_move, both = (xlogy(p, p).sum() for p in (joint.sum(1), joint.sum(0), joint))
    return float(both - by_bin - by_move)


def select_features(standard: Floats, moves: Integers) -> list[int]:
    """Keep the better half by information gain, except any that correlates with a better one."""
    gains = np.array([information_gain(column, moves) for column in standard.T])
    correlations = np.abs(standard.T @ standard) / len(standard)
    kept: list[int] = []
    for column in np.argsort(-gains, kind="stable")[: (len(gains) + 1) // 2]:
        if (correlations[column, kept] < _CORRELATED).all():
            kept.append(int(column))
    return kept


def down_sample(moves: Integers, random: np.random.Generator) -> Integers:
    """Choose all the rows with a change, and as many without."""
    changed, kept = np.flatnonzero(moves != KEEP), np.flatnonzero(moves == KEEP)
    return np.concatenate([changed, random.permutation(kept)[: len(changed)]])


@dataclass(frozen=True, eq=False)
class GaoClassifier:
    """The paper's method: standardise, select features, down-sample and classify."""

    centre: Floats
    spread: Floats
    selected: list[int]
    classifier: Any

    @classmethod
    def fit(
        cls, features: Floats, moves: Integers, random: np.random.Generator, kind: str = "logistic"
    ) -> "GaoClassifier":
        """Select features and fit the classifier. A missing value becomes the training mean."""
        masked = np.ma.masked_invalid(features)
        centre, spread = masked.mean(axis=0).filled(0), masked.std(axis=0).filled(1)
        spread[spread < 1e-9] = 1
        standard = np.nan_to_num((features - centre) / spread)
        selected = select_features(standard, moves)
        rows = down_sample(moves, random)
        classifier = CLASSIFIERS[kind]().fit(standard[rows][:, selected], moves[rows])
        return cls(centre, spread, selected, classifier)

    def predict(self, features: Floats) -> Integers:
        moves: Integers = self.classifier.predict(self._inputs(features))
        return moves

    def probabilities(self, features: Floats) -> Floats:
        chances = np.zeros((len(features), len(MOVES)))
        chances[:, self.classifier.classes_] = self.classifier.predict_proba(self._inputs(features))
        return chances

    def weights(self) -> dict[int, Floats]:
        """Return each selected column's three weights, if this is a three-way regression."""
        if not isinstance(self.classifier, LogisticRegression) or len(self.classifier.coef_) == 1:
            return {}
        return dict(zip(self.selected, self.classifier.coef_.T, strict=True))

    def _inputs(self, features: Floats) -> Floats:
        inputs: Floats = np.nan_to_num((features - self.centre) / self.spread)[:, self.selected]
        return inputs


_CLASSES = {"INC": INCREASE, "DEC": DECREASE, "KEEP": KEEP}
_MAJORITY, _RANDOM, _ALL = "Majority Baseline", "Random Baseline", "All"
# The paper's mean ratings of 3 to 4.5, as shares of its scale from 1 to 6.
_BORDERLINE = (0.4, 0.7)


@dataclass
class _FoldResults:
    """The confusion tables and the weights from every fold of every repeat."""

    size: int
    confusions: dict[str, list[Integers]] = field(default_factory=lambda: defaultdict(list))
    weights: dict[str, list[Floats]] = field(default_factory=lambda: defaultdict(list))

    def by_repeat(self, name: str) -> tuple[Floats, Floats, Floats]:
        """Return `_scores` for each repeat. Its folds are pooled, as one often has no fall."""
        return _scores(np.reshape(self.confusions[name], (-1, FOLDS, 3, 3)).sum(axis=1))

    def by_fold(self, name: str) -> Floats:
        macro_f1: Floats = f1_by_class(np.array(self.confusions[name])).mean(axis=1)
        return macro_f1


def run_protocol(
    examples: ForecastExamples, classifier: str, repeats: int, progress: Progress
) -> Iterator[MetricTable]:
    """Cross-validate each set of features, and yield the paper's tables."""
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
    features: pd.DataFrame,
    examples: ForecastExamples,
    classifier: str,
    repeats: int,
    advance: Advance,
) -> _FoldResults:
    random, moves = np.random.default_rng(0), examples.moves
    sets = feature_sets(features.columns.tolist())
    values = {name: features[columns].to_numpy() for name, columns in sets.items()}
    results = _FoldResults(len(moves))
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
    """Return each class's precision, recall and F1, for a stack of confusion tables."""
    right = confusions.diagonal(axis1=1, axis2=2)
    named, true = confusions.sum(axis=1), confusions.sum(axis=2)
    return right / named.clip(1), right / true.clip(1), f1_by_class(confusions)


def _weights(results: _FoldResults) -> dict[str, Row]:
    """Average the weights of the features that at least half of the folds selected."""
    folds = len(results.confusions[_ALL])
    means = {name: np.mean(w, axis=0) for name, w in results.weights.items() if len(w) >= folds / 2}
    return {
        name: {
            **{label: float(means[name][move]) for label, move in _CLASSES.items()},
            "share of folds": len(results.weights[name]) / folds,
        }
        for name in sorted(means, key=lambda name: -np.abs(means[name]).max())
    }


def _classes(results: _FoldResults) -> dict[str, Row]:
    return {
        name: {
            f"{label}-{measure}": float(values[:, move].mean())
            for label, move in _CLASSES.items()
            for measure, values in zip(("p", "r", "f1"), results.by_repeat(name), strict=True)
        }
        for name in results.confusions
    }


def _significance(results: _FoldResults) -> dict[str, Row]:
    return {
        name: {
            f"against {other}": corrected_t_test(results.by_fold(name) - results.by_fold(other))
            for other in (_MAJORITY, _RANDOM, _ALL)
        }
        for name in results.confusions
        if name not in (_MAJORITY, _RANDOM)
    }


def corrected_t_test(gaps: Floats) -> float:
    """Return the p-value of the folds' gaps, corrected as Nadeau and Bengio (2003) propose.

    Folds share training rows, so with enough repeats a plain t-test finds anything significant.
    """
    variance = gaps.var(ddof=1) * (1 / len(gaps) + 1 / (FOLDS - 1))
    if not variance:
        return float(not gaps.any())
    return float(2 * stats.t.sf(abs(gaps.mean()) / np.sqrt(variance), len(gaps) - 1))
