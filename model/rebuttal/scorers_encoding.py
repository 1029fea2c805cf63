"""What the sentence models see: words and word pairs, the mean word vector, and surface shape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...core.predictions_arrays import Floats, Integers
from ..text.lexicon import Entries, Lexicon
from ..text.lexicon_words import SplitWords, unit_rows

BUCKETS = 2**16
_MIXER = np.uint32(2654435761)
_LONG_WORD = 8
_RARE = 9.0


@dataclass(frozen=True, slots=True, eq=False)
class SentenceFeatures:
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
        dense, per_output = np.hstack([self.meaning, self.shape]), weights[BUCKETS:-1].T.copy()
        # A matrix product would round each sentence's sum by its place in the batch.
        of_dense = np.einsum("sf,of->so", dense, per_output)
        outputs: Floats = self.grams @ weights[:BUCKETS] + of_dense + weights[-1]
        return outputs


def encode(sentences: Sequence[str], lexicon: Lexicon) -> SentenceFeatures:
    words = SplitWords.of(sentences)
    entries = lexicon.look_up(words)
    return SentenceFeatures(
        grams=_grams(words, entries.hashes.take(words.ids)),
        meaning=unit_rows(words.total(lexicon.vectors.take(entries.rows, axis=0))),
        shape=_shape(words, entries, lexicon.rarity[entries.rows]),
    )


def _grams(words: SplitWords, hashes: Integers) -> sparse.csr_array:
    # A sentence's first word pairs with nothing, which marks it as the first.
    previous = np.roll(hashes, 1)
    previous[words.bounds[:-1][words.lengths > 0]] = 0
    pairs = ((previous * _MIXER + hashes) * _MIXER) >> 16
    columns = np.column_stack([hashes % BUCKETS, pairs % BUCKETS]).ravel().view(np.int32)
    values = np.repeat(np.maximum(words.lengths, 1).astype(np.float32) ** -0.5, 2 * words.lengths)
    return sparse.csr_array((values, columns, 2 * words.bounds), (len(words.lengths), BUCKETS))


def _shape(words: SplitWords, entries: Entries, rarity: Floats) -> Floats:
    size = entries.lengths
    traits = [entries.spellings, size >= _LONG_WORD, size / 5, rarity / 5, rarity > _RARE]
    per_word = np.column_stack(traits)
    totals = words.total(per_word.astype(np.float32))
    shares = totals / np.maximum(words.lengths, 1)[:, None]
    return np.hstack([np.log1p(totals), shares]).astype(np.float32)
