"""Splits sentences into words, and looks up each word's vector and rarity."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from struct import Struct
from zlib import crc32

import numpy as np
from scipy import sparse

from ...core.predictions import Floats, Integers

# Splits many sentences into words at once. Later steps work on arrays and on distinct words.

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


# Word vectors and word rarity, learnt from the field's own prose.
#
# Gao et al. train skip-gram vectors. These factorise the matrix of positive pointwise mutual
# information, which skip-gram does implicitly (Levy and Goldberg, 2014), and take a minute to fit.

_VOCABULARY = 20_000
_WIDTH = 128
_WINDOW = 4
_CONTEXT_SMOOTHING = 0.75
_INT8_RANGE = 127
_STEM = 6
_REMEMBERED_WORDS, _LONGEST_REMEMBERED = 80_000, 40
_ENTRY = Struct("7I")


@dataclass(frozen=True, slots=True, eq=False)
class Entries:
    """What is known of each of some words."""

    rows: Integers
    """In the lexicon's arrays."""
    hashes: Integers
    stems: Integers
    """Hashes of the whole word and of its first letters, in lower case."""
    lengths: Integers
    spellings: Integers
    """(words, 3): 1 where it is all letters, all digits, and capitalised."""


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

    @cached_property
    def _packed(self) -> "_PackedEntries":
        return _PackedEntries(self._row_of)

    def look_up(self, words: SplitWords) -> Entries:
        """Each distinct word."""
        packed = b"".join(map(self._packed.__getitem__, words.distinct))
        table = np.frombuffer(packed, np.uint32).reshape(-1, _ENTRY.size // 4)
        rows, hashes, stems, lengths = table[:, :4].T
        return Entries(rows, hashes, stems, lengths, table[:, 4:])

    def rows(self, words: SplitWords) -> Integers:
        """The row of each distinct word."""
        return self.look_up(words).rows

    def rarity_of(self, word: str) -> float:
        """Of a word in lower case."""
        return self.rarity.item(self._row_of.get(word.encode(), -1))


class _PackedEntries(dict[bytes, bytes]):
    """By word. Most words of a batch were in the last one, and the entries join into an array."""

    def __init__(self, row_of: Mapping[bytes, int]) -> None:
        self._row_of = row_of

    def __missing__(self, word: bytes) -> bytes:
        lowered = word.lower()
        row = self._row_of.get(lowered, len(self._row_of))
        spelling = word.isalpha(), word.isdigit(), word.istitle()
        entry = _ENTRY.pack(row, crc32(lowered), crc32(lowered[:_STEM]), len(word), *spelling)
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = entry
        return entry


def fit_lexicon(sentences: Sequence[str]) -> Lexicon:
    from sklearn.utils.extmath import randomized_svd

    words = SplitWords.of([sentence.lower() for sentence in sentences])
    counts = Counter(words.ids.tolist())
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
