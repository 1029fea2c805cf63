"""Splits many sentences into words at once. Later steps work on arrays and on distinct words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from ....core.arrays import Floats, Integers

_END = b"\x00"
# Marks that say something of tone or detail count as words. Others only separate words.
_MARKS = b'?!,:%("'
_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in _END + _MARKS else ord(" ")
    for byte in range(256)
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
        text = "".join(f"{sentence.replace(chr(0), ' ')} \0 " for sentence in sentences)
        for fancy, plain in _TYPOGRAPHY:
            text = text.replace(fancy, plain)
        data = text.encode(errors="replace").translate(_SPACES)
        for mark in _MARKS:
            data = data.replace(b"%c" % mark, b" %c " % mark)
        places: dict[bytes, int] = defaultdict(count().__next__, {_END: -1})
        ids = np.fromiter(map(places.__getitem__, data.split()), np.int32)
        ends = np.flatnonzero(ids < 0)
        return cls(list(places)[1:], ids[ids >= 0], np.append(0, ends - np.arange(len(ends))))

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


def unit_rows(vectors: Floats) -> Floats:
    """Rows of length 1. A zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)
    return scaled
