"""Word vectors and word rarity, learnt from the field's own prose.

Gao et al. train skip-gram vectors. These factorise the matrix of positive pointwise mutual
information, which skip-gram does implicitly (Levy and Goldberg, 2014), and take a minute to fit.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ....core.arrays import Floats, Integers
from .words import Words, unit_rows

_VOCABULARY = 20_000
_WIDTH = 128
_WINDOW = 4
_CONTEXT_SMOOTHING = 0.75
_INT8_RANGE = 127


@dataclass(frozen=True, eq=False)
class Lexicon:
    vocabulary: Sequence[str]
    """In lower case. The arrays have one more row, the last, for every other word."""
    rarity: Floats
    """The log of the inverse share of sentences with the word."""
    codes: Integers
    """Each word's unit vector, in 8 bits."""

    @cached_property
    def vectors(self) -> Floats:
        return unit_rows(self.codes.astype(np.float32))

    @cached_property
    def _row_of(self) -> dict[bytes, int]:
        return {word.encode(): row for row, word in enumerate(self.vocabulary)}

    def rows(self, words: Words) -> Integers:
        """The row of each distinct word."""
        unknown = len(self.vocabulary)
        return np.array([self._row_of.get(w.lower(), unknown) for w in words.distinct], np.int32)

    def rarity_of(self, word: str) -> float:
        """Of a word in lower case."""
        return float(self.rarity[self._row_of.get(word.encode(), -1)])


def fit_lexicon(sentences: Sequence[str]) -> Lexicon:
    from sklearn.utils.extmath import randomized_svd

    words = Words.of([sentence.lower() for sentence in sentences])
    counts = Counter(dict(enumerate(np.bincount(words.ids).tolist())))
    common = [word for word, _ in counts.most_common(_VOCABULARY)]
    size = len(common)
    row_of = np.full(len(words.distinct), size, np.int32)
    row_of[common] = np.arange(size)
    rows = row_of[words.ids]

    holders = (words.counts(rows, size + 1) > 0).sum(axis=0)
    holders[size] = holders[:size].min()
    information = _mutual_information(rows, words.sentence_of_word, size)
    basis, strengths, _ = randomized_svd(information, min(_WIDTH, size), n_iter=3, random_state=0)
    vectors = basis * np.sqrt(strengths)
    vectors = np.vstack([vectors - vectors.mean(axis=0), np.zeros(len(strengths))])
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return Lexicon(
        vocabulary=[words.distinct[word].decode() for word in common],
        rarity=np.log(len(sentences) / holders).astype(np.float32),
        codes=np.round(vectors / peaks * _INT8_RANGE).astype(np.int8),
    )


def _mutual_information(rows: Integers, sentence: Integers, size: int) -> sparse.csr_array:
    together = sparse.csr_array((size, size), dtype=np.float32)
    for gap in range(1, _WINDOW + 1):
        left, right = rows[:-gap], rows[gap:]
        near = (sentence[:-gap] == sentence[gap:]) & (left < size) & (right < size)
        weights = np.full(near.sum(), 1 / gap, np.float32)
        together += sparse.csr_array((weights, (left[near], right[near])), shape=(size, size))
    pairs = (together + together.T).tocoo()
    totals = pairs.sum(axis=1)
    contexts = totals**_CONTEXT_SMOOTHING / (totals**_CONTEXT_SMOOTHING).sum()
    pairs.data = np.maximum(np.log(pairs.data / totals[pairs.row] / contexts[pairs.col]), 0)
    pairs.eliminate_zeros()
    return pairs.tocsr()
