"""Splits many sentences into words at once. Later steps work on arrays and on distinct words."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from scipy import sparse

from ...core.predictions_arrays import Floats, Integers

# Marks that say something of tone or detail count as words. Others only separate words.
_MARKS = b'?!,:%("'
# UTF-8 never has this byte, so it can end each sentence.
_END = 0xFF
_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in _MARKS else ord(" ") for byte in range(256)
)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TYPOGRAPHY = (("’", "'"), ("“", '"'), ("”", '"'), ("—", " "), ("–", " "), ("\xa0", " "))


@dataclass(frozen=True, slots=True, eq=False)
class SplitWords:
    distinct: list[bytes]
    """In UTF-8, with their case."""
    ids: Integers
    """Every word of every sentence, as its place in `distinct`."""
    bounds: Integers
    """Sentence i has the words from `bounds[i]` to `bounds[i + 1]`."""

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "SplitWords":
        # Methods of bytes are several times quicker than a regular expression.
        data = (b" %c " % _END).join([*map(_plain, sentences), bytes(8)]).translate(_SPACES)
        for mark in _MARKS:
            data = data.replace(b"%c" % mark, b" %c " % mark)
        codes = np.frombuffer(data, np.uint8)
        is_end = codes == _END
        edges = np.diff((codes != ord(" ")) & ~is_end, prepend=False).nonzero()[0]
        starts, ends = edges[::2], edges[1::2]
        numbers, ids = np.unique(_numbers(data, starts, ends - starts), return_inverse=True)
        example = np.empty(len(numbers), int)
        example[ids] = np.arange(len(ids))
        spans = map(slice, starts[example].tolist(), ends[example].tolist())
        bounds = np.append(0, starts.searchsorted(is_end.nonzero()[0]))
        return cls(
            list(map(data.__getitem__, spans)), ids.astype(np.int32), bounds.astype(np.int32)
        )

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


def _numbers(data: bytes, starts: Integers, lengths: Integers) -> Integers:
    """One for each word: its own bytes if they fit into 64 bits, and else a hash of them."""
    # The eight bytes from every place in the text, as overlapping integers.
    windows: Integers = np.ndarray(len(data) - 7, "<u8", data, strides=1)
    numbers: Integers = windows[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    longer = (lengths > 8).nonzero()[0]
    mixed = numbers[longer] * _MIXER
    rest = windows[starts[longer] + 8] & _FIRST_BYTES.take(lengths[longer] - 8, mode="clip")
    numbers[longer] = (mixed ^ mixed >> 32) * _MIXER + rest
    for place in (lengths > 16).nonzero()[0].tolist():
        word = data[starts[place] : starts[place] + lengths[place]]
        numbers[place] = int.from_bytes(blake2b(word, digest_size=8).digest())
    return numbers


def unit_rows(vectors: Floats) -> Floats:
    """Rows of length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)[..., None]
    return scaled
