"""The n-gram model's sum for one review, without sorting its n-grams to count them."""

import math

import numpy as np
from numpy.typing import NDArray

from .jit import compiled
from .words_lookup import MISSING, Places


def word_shares(columns: Places, terms: NDArray[np.float32]) -> NDArray[np.float64]:
    """`columns` is (kinds, words), and indexes `terms`: an importance and a weight in each row."""
    tally = np.zeros((2 << columns.size.bit_length(), 2), dtype=np.int32)
    shares = np.zeros(columns.shape[1])
    squares = _add_shares(columns, terms, tally, np.empty_like(columns), shares)
    return shares / (math.sqrt(squares) or 1)


@compiled
def _add_shares(
    columns: Places,
    terms: NDArray[np.float32],
    tally: Places,
    slots: Places,
    shares: NDArray[np.float64],
) -> float:
    """`tally` is a hash table of columns and their counts. Returns the vector's squared length."""
    kinds, words = columns.shape
    last, squares = len(tally) - 1, 0.0
    for kind in range(kinds):
        for word in range(words):
            column = columns[kind, word]
            slot = column * 40503 & last  # An odd factor parts neighbouring columns.
            while tally[slot, 1] and tally[slot, 0] != column:
                slot = (slot + 1) & last
            tally[slot, 0], slots[kind, word] = column, slot
            tally[slot, 1] += 1
    for kind in range(kinds):
        for word in range(words):
            column, count = columns[kind, word], tally[slots[kind, word], 1]
            if column != MISSING:
                value = float(terms[column, 0])
                if count > 1:
                    value *= 1 + math.log(count)
                shares[word] += value * terms[column, 1] / count
                squares += value * value / count
    return squares
