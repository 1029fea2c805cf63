"""A linear model on runs of one to three words. It errs in other places than HabNet does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
_BITS_PER_WORD = 21


def ngram_keys(ids: Ids) -> Ids:
    """(3, words): keys for the runs of one, two and three words that end at each word."""
    padded = np.concatenate([[0, 0], ids + 1])
    one, two, three = padded[2:], padded[1:-1] + 1, padded[:-2] + 1
    pairs = one | two << _BITS_PER_WORD
    return np.stack([one, pairs, pairs | three << 2 * _BITS_PER_WORD])


@dataclass(frozen=True, slots=True, eq=False)
class NGrams:
    keys: Ids
    """Ascending."""
    importance: NDArray[np.float32]
    weights: NDArray[np.float32]

    def features(self, keys: Ids, counts: Ids) -> tuple[Ids, NDArray[np.float64]]:
        """The columns and values of one review's unit vector. Unknown keys have the value 0."""
        columns = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        values = (1 + np.log(counts)) * self.importance[columns] * (self.keys[columns] == keys)
        return columns, values / (np.sqrt(values @ values) or 1)

    def word_pushes(self, ids: Ids) -> NDArray[np.float64]:
        """Each word's share of the review's score. A run counts for its last word."""
        keys, places, counts = np.unique(ngram_keys(ids), return_inverse=True, return_counts=True)
        columns, values = self.features(keys, counts)
        shares = values * self.weights[columns] / counts
        pushes: NDArray[np.float64] = shares[places.reshape(-1, len(ids))].sum(axis=0)
        return pushes

    def scores(self, reviews: Sequence[Ids]) -> NDArray[np.float64]:
        return np.array([self.word_pushes(ids).sum() for ids in reviews])
