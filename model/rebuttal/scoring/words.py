"""Splits many sentences into words at once. Later steps work on arrays and on distinct words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from ....core.arrays import Floats, Integers

# UTF-8 never has this byte.
_END = b"\xff"
_BETWEEN = b" %b " % _END
# Marks that say something of tone or detail count as words. Others only separate words.
_MARKS = b'?!,:%("'
_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in _MARKS else ord(" ") for byte in range(256)
)
_TYPOGRAPHY = (("’", "'"), ("“", '"'), ("”", '"'), ("—", " "), ("–", " "), ("\xa0", " "))


@dataclass(frozen=True, slots=True, eq=False)
class Words:
    distinct: list[bytes]
    """In UTF-8, with their case."""
    ids: Integers
    """Every word of every sentence, as its place in `distinct`."""
    bounds: Integers
    """Sentence i has the words from `bounds[i]` to `bounds[i + 1]`."""

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "Words":
        # Methods of bytes are several times quicker than a regular expression.
        data = _BETWEEN.join([*map(_plain, sentences), b""]).translate(_SPACES)
        for mark in _MARKS:
            data = data.replace(b"%c" % mark, b" %c " % mark)
        places: dict[bytes, int] = defaultdict(count().__next__, {_END: -1})
        words = data.split()
        ids = np.fromiter(map(places.__getitem__, words), np.int32, len(words))
        ends = np.flatnonzero(ids < 0)
        bounds = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
        return cls(list(places)[1:], ids[ids >= 0], bounds)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.bounds)

    @property
    def sentence_of_word(self) -> Integers:
        return np.repeat(np.arange(len(self.bounds) - 1), self.lengths)

    def counts(self, columns: Integers, width: int) -> sparse.csr_array:
        """A row for each sentence, in which each of its words adds 1 to its column."""
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array(
            (ones, columns, self.bounds), (len(self.bounds) - 1, width), copy=True
        )

    def total(self, per_distinct: Floats) -> Floats:
        """Sums a row for each distinct word over each sentence."""
        totals: Floats = self.counts(self.ids, len(self.distinct)) @ per_distinct
        return totals


def _plain(sentence: str) -> bytes:
    if not sentence.isascii():
        for fancy, plain in _TYPOGRAPHY:
            sentence = sentence.replace(fancy, plain)
    return sentence.encode(errors="replace")


def unit_rows(vectors: Floats) -> Floats:
    """Rows of length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)[..., None]
    return scaled
