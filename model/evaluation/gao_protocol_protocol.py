"""The classifier of Gao et al. (2019, section 4.2), and folds that keep each paper whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from ...core.errors import ChairsideError
from ...core.predictions_arrays import Floats, Integers
from ..rebuttal.cases import KEEP, MOVES
from ..training.rebuttal import Examples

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


def benchmark_rows(examples: Examples) -> Integers:
    """The paper's Full set: reviews with a direct response and two or more peers.

    Without a response almost nobody moves, so counting those reviews would flatter any method.
    """
    rows = np.flatnonzero([c.has_direct_response and len(c.peers) > 1 for c in examples.cases])
    if not is_enough(examples, rows):
        raise ChairsideError(
            "Too few reviews have a known earlier rating, a direct response and two peers. "
            f"Measuring needs {FOLDS} submissions with a changed rating and {FOLDS} without."
        )
    return rows


def is_enough(examples: Examples, rows: Integers) -> bool:
    is_kept, papers = examples.moves[rows] == KEEP, examples.papers[rows]
    return all(len(np.unique(papers[side])) >= FOLDS for side in (is_kept, ~is_kept))


def grouped_folds(
    papers: Integers, random: np.random.Generator
) -> Iterator[tuple[Integers, Integers]]:
    """Training and test rows. A paper's reviews share their peers, so they stay together."""
    names, paper_of = np.unique(papers, return_inverse=True)
    fold_of = (random.permutation(len(names)) % FOLDS)[paper_of]
    for fold in np.unique(fold_of):
        yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)


def information_gain(column: Floats, moves: Integers) -> float:
    """Of a feature cut into deciles, in nats."""
    cuts = np.unique(np.quantile(column, np.arange(1, _BINS) / _BINS))
    cells = np.searchsorted(cuts, column) * len(MOVES) + moves
    joint = np.bincount(cells, minlength=_BINS * len(MOVES)).reshape(_BINS, -1) / len(moves)
    by_bin, by_move, both = (xlogy(p, p).sum() for p in (joint.sum(1), joint.sum(0), joint))
    return float(both - by_bin - by_move)


def select_features(standard: Floats, moves: Integers) -> list[int]:
    """The better half by information gain, less each that correlates with a better one kept."""
    gains = np.array([information_gain(column, moves) for column in standard.T])
    correlations = np.abs(standard.T @ standard) / len(standard)
    kept: list[int] = []
    for column in np.argsort(-gains, kind="stable")[: (len(gains) + 1) // 2]:
        if (correlations[column, kept] < _CORRELATED).all():
            kept.append(int(column))
    return kept


def down_sample(moves: Integers, random: np.random.Generator) -> Integers:
    """Every change, and as many kept scores."""
    changed, kept = np.flatnonzero(moves != KEEP), np.flatnonzero(moves == KEEP)
    return np.concatenate([changed, random.permutation(kept)[: len(changed)]])


@dataclass(frozen=True, eq=False)
class GaoClassifier:
    centre: Floats
    spread: Floats
    selected: list[int]
    classifier: Any

    @classmethod
    def fit(
        cls, features: Floats, moves: Integers, random: np.random.Generator, kind: str = "logistic"
    ) -> "GaoClassifier":
        """Every step sees the training rows alone. A missing value becomes their mean."""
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
        """For each selected column, one for each move. Empty unless it's a three-way regression."""
        if not isinstance(self.classifier, LogisticRegression) or len(self.classifier.coef_) == 1:
            return {}
        return dict(zip(self.selected, self.classifier.coef_.T, strict=True))

    def _inputs(self, features: Floats) -> Floats:
        inputs: Floats = np.nan_to_num((features - self.centre) / self.spread)[:, self.selected]
        return inputs
