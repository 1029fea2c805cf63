"""Kernels that find a text's words, look them up in a hash table and sum their n-gram weights."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import compiled

Keys = NDArray[np.int64]
Places = NDArray[np.int32]

MISSING = -1
# The golden ratio in 64 bits. It spreads keys that differ little over the whole table.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class KeyTable:
    """A hash table that finds the index of many integer keys at once."""

    def __init__(self, keys: Keys) -> None:
        # At most half of the slots are taken, so most searches end at their first.
        self._slots = np.full(2 << len(keys).bit_length(), MISSING, dtype=np.int32)
        self._keys = keys.copy()
        _search(self._slots, self._keys, self._keys, np.empty(len(keys), np.int32), True)

    def find(self, keys: Keys) -> Places:
        """Return the index of each key among those that the table was made of, or `MISSING`."""
        places = np.empty(len(keys), dtype=np.int32)
        _search(self._slots, self._keys, keys, places, False)
        return places


@compiled
def _search(slots: Places, known: Keys, keys: Keys, places: Places, adds: bool) -> None:
    """Look up each key by linear probing. With `adds`, store its index in the table first."""
    last = len(slots) - 1
    for n in range(len(keys)):
        slot = np.int64(np.uint64(keys[n]) * _MIXER >> np.uint64(32)) & last
        while slots[slot] != MISSING and known[slots[slot]] != keys[n]:
            slot = (slot + 1) & last
        if adds:
            slots[slot] = n
        places[n] = slots[slot]


Codes = NDArray[np.uint32]
Spans = NDArray[np.int32]

NOT_ASCII = 0
"""The key of any word with other letters. Only `str.lower` knows their lower case."""
_LONGEST_WORD, _LONGEST_ENDING = 40, 2
_OTHER, _MARK, _APOSTROPHE, _UNDERSCORE, _DIGIT, _LETTER = range(6)
_DOT, _ZERO, _PLAIN_APOSTROPHE, _A, _Z, _LAST_ASCII = map(ord, ".0'az\x7f")
_LOWER_CASE_BIT = 0x20
# Those of the 64-bit FNV-1a hash.
_HASH_BASIS, _HASH_PRIME = 0xCBF29CE484222325 - 2**64, 0x100000001B3


class FoundWords(NamedTuple):
    spans: Spans
    """(words, 2): start and end."""
    keys: Keys
    """Hashes that ignore case and the kind of apostrophe. Every number has that of "0"."""
    counts: NDArray[np.int64]
    """The words in each sentence."""


def find_words(text: str, sentences: Sequence[tuple[int, int]]) -> FoundWords:
    """Find and hash the words of each sentence, without making a string of any.

    A word is a run of up to 40 letters with an ending such as 's or 've, a number, or one of the
    marks .,;:!?+-
    """
    codes = code_points(text)
    spans, counts = np.empty((len(codes), 2), np.int32), np.empty(len(sentences), np.int64)
    _scan(codes, _kinds(), np.array(sentences, np.int32).reshape(-1, 2), spans, counts)
    spans = spans[: counts.sum()].copy()
    return FoundWords(spans, _keys(codes, spans), counts)


def keys_of(words: Sequence[str]) -> Keys:
    """Return the hash that `find_words` would give to each word."""
    lengths = np.fromiter(map(len, words), np.int32, len(words))
    ends = lengths.cumsum(dtype=np.int32)
    return _keys(code_points("".join(words)), np.column_stack([ends - lengths, ends]))


def code_points(text: str) -> Codes:
    # JSON can carry half characters.
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _keys(codes: Codes, spans: Spans) -> Keys:
    keys = np.empty(len(spans), np.int64)
    _hash(codes, _kinds(), spans, keys)
    return keys


@cache
def _kinds() -> NDArray[np.uint8]:
    """Return the kind of every character, indexed by its code point."""
    characters = np.arange(0x110000, dtype=np.uint32).view("U1")
    kinds = np.full(len(characters), _OTHER, dtype=np.uint8)
    in_words = np.flatnonzero(np.strings.isalnum(characters))
    kinds[in_words] = np.where(np.strings.isdecimal(characters[in_words]), _DIGIT, _LETTER)
    for members, kind in (".,;:!?+-", _MARK), ("'’", _APOSTROPHE), ("_", _UNDERSCORE):
        kinds[code_points(members)] = kind
    return kinds


@compiled
def _scan(
    codes: Codes, kinds: NDArray[np.uint8], sentences: Spans, out: Spans, counts: NDArray[np.int64]
) -> None:
    found = 0
    for sentence in range(len(sentences)):
        at, stop, before = int(sentences[sentence, 0]), int(sentences[sentence, 1]), found
        while at < stop:
            start, kind = at, kinds[codes[at]]
            at += 1
            if kind == _LETTER:
                while at < stop and at - start < _LONGEST_WORD and kinds[codes[at]] == _LETTER:
                    at += 1
                if at < stop and kinds[codes[at]] == _APOSTROPHE:
                    end = at + 1
                    while end < stop and end - at <= _LONGEST_ENDING and _A <= codes[end] <= _Z:
                        end += 1
                    if end > at + 1 and (end == stop or kinds[codes[end]] < _UNDERSCORE):
                        at = end
            elif kind == _DIGIT:
                has_point = False
                while at < stop:
                    if codes[at] == _DOT and not has_point and at + 1 < stop:
                        has_point = True
                        if kinds[codes[at + 1]] != _DIGIT:
                            break
                    elif kinds[codes[at]] != _DIGIT:
                        break
                    at += 1
            elif kind != _MARK:
                continue
            out[found, 0], out[found, 1] = start, at
            found += 1
        counts[sentence] = found - before


@compiled
def _hash(codes: Codes, kinds: NDArray[np.uint8], spans: Spans, keys: Keys) -> None:
    for word in range(len(spans)):
        key = _HASH_BASIS
        for at in range(spans[word, 0], spans[word, 1]):
            code, kind = int(codes[at]), kinds[codes[at]]
            if kind == _DIGIT:
                key = (key ^ _ZERO) * _HASH_PRIME
                break
            if kind == _APOSTROPHE:
                code = _PLAIN_APOSTROPHE
            elif code > _LAST_ASCII:
                key = NOT_ASCII
                break
            key = (key ^ (code | _LOWER_CASE_BIT)) * _HASH_PRIME
        keys[word] = key


def word_shares(columns: Places, terms: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return each word's share of the n-gram model's score.

    `columns` is (kinds of n-gram, words) and indexes `terms`, each row of which holds an n-gram's
    importance and weight.
    """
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
    """Fill `shares` and return the feature vector's squared length.

    `tally` is an empty hash table, in which each column is counted.
    """
    kinds, words = columns.shape
    last, squares = len(tally) - 1, 0.0
    for kind in range(kinds):
        for word in range(words):
            column = columns[kind, word]
            slot = column * 40503 & last  # An odd factor separates neighbouring columns.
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
