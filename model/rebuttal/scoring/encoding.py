"""What the sentence models see: words and word pairs, the mean word vector, and surface shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from scipy import sparse

from ....core.arrays import Floats
from .lexicon import Lexicon
from .words import Words, unit_rows

BUCKETS = 2**16
_MIXER = np.uint32(2654435761)
_LONG_WORD = 8
_RARE = 9.0


@dataclass(frozen=True, slots=True, eq=False)
class Encoding:
    """A row for each sentence."""

    grams: sparse.csr_array
    """Hashed counts of words and word pairs."""
    meaning: Floats
    shape: Floats

    def design(self) -> sparse.csr_array:
        """The three parts side by side, for training."""
        return sparse.hstack([self.grams, self.meaning, self.shape], "csr", dtype=np.float64)

    def apply(self, weights: Floats) -> Floats:
        """`weights` has a row for each column of the design, and then the intercept."""
        dense = np.hstack([self.meaning, self.shape])
        outputs: Floats = self.grams @ weights[:BUCKETS] + dense @ weights[BUCKETS:-1] + weights[-1]
        return outputs


def encode(sentences: Sequence[str], lexicon: Lexicon) -> Encoding:
    words = Words.of(sentences)
    rows = lexicon.rows(words)
    return Encoding(
        grams=_grams(words),
        meaning=unit_rows(words.total(lexicon.vectors[rows])),
        shape=_shape(words, lexicon.rarity[rows]),
    )


def _grams(words: Words) -> sparse.csr_array:
    hashes = np.array([crc32(word.lower()) for word in words.distinct], np.uint32)[words.ids]
    # A sentence's first word pairs with nothing, which marks it as the first.
    previous = np.roll(hashes, 1)
    previous[words.bounds[:-1][words.lengths > 0]] = 0
    pairs = ((previous * _MIXER + hashes) * _MIXER) >> 16
    columns = np.column_stack([hashes % BUCKETS, pairs % BUCKETS]).ravel().astype(np.int32)
    values = np.repeat(np.maximum(words.lengths, 1).astype(np.float32) ** -0.5, 2 * words.lengths)
    return sparse.csr_array((values, columns, 2 * words.bounds), (len(words.lengths), BUCKETS))


def _shape(words: Words, rarity: Floats) -> Floats:
    traits = [
        (word.isalpha(), word.isdigit(), word.istitle(), len(word) >= _LONG_WORD, len(word) / 5)
        for word in words.distinct
    ]
    per_word = np.column_stack([np.reshape(traits, (-1, 5)), rarity / 5, rarity > _RARE])
    totals = words.total(per_word.astype(np.float32))
    shares = totals / np.maximum(words.lengths, 1)[:, None]
    return np.hstack([np.log1p(totals), shares]).astype(np.float32)
