"""Word vectors and word rarity, learnt from reviews and responses.

Gao et al. train skip-gram vectors. We factorise the matrix of positive pointwise mutual information
instead. Skip-gram does that implicitly (Levy and Goldberg, 2014), and this way takes a minute. The
lexicon and the sentence scorers were trained on `SplitWords`, which differ from a `Document`'s
words in their punctuation, numbers and apostrophes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from struct import Struct
from zlib import crc32

import numpy as np
from scipy import sparse

from ...core.predictions import Floats, Integers

# Marks that say something of tone or detail count as words. Others only separate words.
_MARKS = b'?!,:%("'
_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in _MARKS else ord(" ") for byte in range(256)
)
_TYPOGRAPHY = (("’", "'"), ("“", '"'), ("”", '"'), ("—", " "), ("–", " "), ("\xa0", " "))
# This byte occurs in no UTF-8 text.
_SENTENCE_END = b"\xff"


@dataclass(frozen=True, slots=True, eq=False)
class SplitWords:
    """The words of many sentences, as indexes into a list of the distinct words."""

    distinct: list[bytes]
    """In UTF-8, with their case."""
    ids: Integers
    """Every word of every sentence, as its place in `distinct`."""
    bounds: Integers
    """Sentence i has the words from `bounds[i]` to `bounds[i + 1]`."""

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "SplitWords":
        words = _split_words(sentences)
        places = defaultdict(count().__next__, {_SENTENCE_END: -1})
        ids = np.fromiter(map(places.__getitem__, words), np.int32, len(words))
        ends = np.flatnonzero(ids < 0)
        bounds = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
        return cls(list(places)[1:], ids[ids >= 0], bounds)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.bounds)

    def counts(self, columns: Integers, width: int) -> sparse.csr_array:
        """Count the words of each sentence in a row. `columns` gives the column of each word."""
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array(
            (ones, columns, self.bounds), (len(self.bounds) - 1, width), copy=True
        )

    def total(self, per_distinct: Floats) -> Floats:
        """Add up the values of each sentence's words, given a row for each distinct word."""
        totals: Floats = self.counts(self.ids, len(self.distinct)) @ per_distinct
        return totals


def _split_words(sentences: Sequence[str]) -> list[bytes]:
    """List the words of all sentences, with `_SENTENCE_END` after each sentence."""
    # The methods of bytes are several times quicker than a regular expression.
    encoded = [sentence.encode(errors="replace") for sentence in sentences]
    data = (b" %b " % _SENTENCE_END).join([*encoded, b""])
    for fancy, plain in _TYPOGRAPHY:
        data = data.replace(fancy.encode(), plain.encode())
    data = data.translate(_SPACES)
    for mark in _MARKS:
        data = data.replace(b"%c" % mark, b" %c " % mark)
    return data.split()


def unit_rows(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)[..., None]
    return scaled


_VOCABULARY = 20_000
_WIDTH = 128
_WINDOW = 4
_CONTEXT_SMOOTHING = 0.75
_INT8_RANGE = 127
_STEM = 6
_WORDS_KEPT = 80_000
_ENTRY = Struct("7I")


@dataclass(frozen=True, slots=True, eq=False)
class Entries:
    """What the lexicon knows of some words. Each array has a row for each word."""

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
    def _entry_of(self) -> Callable[[bytes], bytes]:
        """A word's row of `Entries`, packed as bytes because those join quickly into an array."""

        @lru_cache(_WORDS_KEPT)
        def entry_of(word: bytes) -> bytes:
            lower = word.lower()
            row = self._row_of.get(lower, len(self._row_of))
            spelling = word.isalpha(), word.isdigit(), word.istitle()
            return _ENTRY.pack(row, crc32(lower), crc32(lower[:_STEM]), len(word), *spelling)

        return entry_of

    def look_up(self, words: SplitWords) -> Entries:
        """Look up each distinct word."""
        packed = b"".join(map(self._entry_of, words.distinct))
        table = np.frombuffer(packed, np.uint32).reshape(-1, _ENTRY.size // 4)
        rows, hashes, stems, lengths = table[:, :4].T
        return Entries(rows, hashes, stems, lengths, table[:, 4:])


def fit_lexicon(sentences: Sequence[str]) -> Lexicon:
    """Learn the vector and the rarity of the commonest words of the sentences."""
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
    information = _mutual_information(rows, np.arange(len(sentences)).repeat(words.lengths), size)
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
