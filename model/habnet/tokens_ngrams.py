"""A linear model on runs of one to three words. It errs in other places than HabNet does.

Each word also counts together with its part of the review: "novel" means one thing among the
strengths, and another among the weaknesses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .cpu.words_lookup import KeyTable

Ids = NDArray[np.int64]
_BITS_PER_WORD = 21


class WordIds(NamedTuple):
    """Those of one review."""

    ids: Ids
    parts: NDArray[np.uint8]


class SentenceIds(NamedTuple):
    """The same words, by sentence."""

    ids: Ids
    lengths: Ids
    parts: NDArray[np.uint8]

    def words(self) -> WordIds:
        return WordIds(self.ids, self.parts.repeat(self.lengths))


def ngram_keys(words: WordIds) -> Ids:
    """(4, words): for the runs of one to three words that end at each word, and for its part."""
    padded = np.concatenate([[0, 0], words.ids + 1])
    one, two, three = padded[2:], padded[1:-1] + 1, padded[:-2] + 1
    pairs = one | two << _BITS_PER_WORD
    # No run has a third word without a second, so these keys are free.
    in_part = one | (words.parts.astype(np.int64) + 1) << 2 * _BITS_PER_WORD
    return np.array([one, pairs, pairs | three << 2 * _BITS_PER_WORD, in_part])


@dataclass(frozen=True, eq=False)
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

    def word_pushes(self, words: WordIds) -> NDArray[np.float64]:
        """Each word's share of the review's score. A run counts for its last word."""
        from .cpu.words_shares import word_shares

        keys = ngram_keys(words)
        return word_shares(self._table.find(keys.ravel()).reshape(keys.shape), self._terms)

    def scores(self, reviews: Sequence[WordIds]) -> NDArray[np.float64]:
        return np.array([self.word_pushes(words).sum() for words in reviews])

    @cached_property
    def _terms(self) -> NDArray[np.float32]:
        """Side by side, so that one fetch from memory brings both."""
        return np.column_stack([self.importance, self.weights])

    @cached_property
    def _table(self) -> "KeyTable":
        from .cpu.words_lookup import KeyTable

        return KeyTable(self.keys)
