"""The inverted index through which a review meets the few submissions that resemble it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import Protocol

import numpy as np

from ...core.venue import Paper

Holders = Mapping[int, Sequence[str]]


class KeyKind(IntEnum):
    """What a key stands for. It takes the key's two lowest bits."""

    SENTENCE = 0
    TOPIC = 1
    """A term that describes the submission."""
    STRAY_TOPIC = 2
    """A term of a review that may be about another paper."""
    FACT = 3
    """Something true of the submission: that it is reviewed, or a sentence of its meta-review."""

    def key_of(self, name: bytes) -> int:
        return self.key(int.from_bytes(blake2b(name, digest_size=8).digest(), signed=True))

    def key(self, hashed: int) -> int:
        return hashed & ~3 | self.value

    def among(self, keys: Iterable[int]) -> set[int]:
        bits = self.value
        return {key for key in keys if key & 3 == bits}


class Index(Protocol):
    """Holds the `keys_of` every paper of one venue. Keys are signed 64-bit integers."""

    def holders(self, keys: Collection[int], at_most: int) -> Holders:
        """The ids of the submissions with each key, in any order. Unheld keys may be left out.

        Of a key with more holders than `at_most`, any `at_most` of them will do.
        """

    def keys(self, ids: Collection[str]) -> Mapping[str, Collection[int]]:
        """By submission id. Those without keys may be left out."""

    def papers(self, ids: Collection[str]) -> Mapping[str, Paper]:
        """By submission id. Those that have gone are left out."""


class MemoryIndex:
    """For a venue that is read whole."""

    def __init__(self, papers: Sequence[Paper], keys_of: Callable[[Paper], Iterable[int]]) -> None:
        self._papers = {paper.id: paper for paper in papers}
        self._held = {d.id: np.fromiter(keys_of(d), np.int64) for d in papers}
        keys = np.concatenate([np.empty(0, np.int64), *self._held.values()])
        ids = np.repeat(np.array(list(self._held), object), list(map(len, self._held.values())))
        order = np.argsort(keys)
        self._keys = keys[order]
        self._ids: tuple[str, ...] = tuple(ids[order].tolist())

    def __len__(self) -> int:
        """The number of rows that a table would have."""
        return len(self._keys)

    def holders(self, keys: Collection[int], at_most: int) -> Holders:
        wanted = np.sort(np.fromiter(keys, np.int64))
        starts = self._keys.searchsorted(wanted)
        ends = np.minimum(self._keys.searchsorted(wanted, "right"), starts + at_most)
        places = zip(wanted.tolist(), starts.tolist(), ends.tolist(), strict=True)
        return {key: self._ids[start:end] for key, start, end in places}

    def keys(self, ids: Collection[str]) -> Mapping[str, Collection[int]]:
        return {id: self._held[id].tolist() for id in ids if id in self._held}

    def papers(self, ids: Collection[str]) -> Mapping[str, Paper]:
        return {id: self._papers[id] for id in ids if id in self._papers}
