"""An inverted index, which tells which submissions hold a sentence, a topic or a reference."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...core.predictions import Integers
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
    """Anything else, such as a requested reference, or a meta-review's sentence."""

    def key_of(self, name: bytes) -> int:
        """Return the key of this kind for a name."""
        return self.key(int.from_bytes(blake2b(name, digest_size=8).digest(), signed=True))

    def key(self, hashed: int) -> int:
        """Turn a hash, or a key of another kind, into a key of this kind."""
        return hashed & ~3 | self.value

    def among(self, keys: Iterable[int]) -> set[int]:
        """Return those of the keys that are of this kind."""
        bits = self.value
        return {key for key in keys if key & 3 == bits}


def _no_integers() -> Integers:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class TextIndex:
    """Tells which submissions of a venue hold a key. Keys are signed 64-bit integers.

    It starts out empty and never changes: `updated` returns a new one.
    """

    papers: Callable[[Collection[str]], Mapping[str, Paper]]
    """Loads papers by their ids. It leaves out those that no longer exist."""
    _keys_by_id: Mapping[str, Integers] = field(default_factory=dict)
    _sorted_keys: Integers = field(default_factory=_no_integers)
    _owners: Integers = field(default_factory=_no_integers)
    """For each of the sorted keys, the position of its submission in `_keys_by_id`."""

    def updated(self, keys_by_id: Mapping[str, Integers]) -> "TextIndex":
        """Return an index in which these submissions have these keys, and no others."""
        merged = {**self._keys_by_id, **keys_by_id}
        position = {id: number for number, id in enumerate(merged)}
        changed = np.array([position[id] for id in keys_by_id], np.int64)
        kept = ~np.isin(self._owners, changed)
        keys = np.concatenate([self._sorted_keys[kept], *keys_by_id.values()])
        new_owners = changed.repeat([len(own) for own in keys_by_id.values()])
        owners = np.concatenate([self._owners[kept], new_owners], dtype=np.int32)
        # A stable sort is quick when most of the keys are in order already.
        order = np.argsort(keys, kind="stable")
        return TextIndex(self.papers, merged, keys[order], owners[order])

    def holders(self, keys: Collection[int], at_most: int) -> Holders:
        """Return the ids of up to `at_most` submissions that hold each key, in any order."""
        wanted = np.sort(np.fromiter(keys, np.int64))
        starts = self._sorted_keys.searchsorted(wanted)
        counts = np.minimum(self._sorted_keys.searchsorted(wanted, "right") - starts, at_most)
        # All ids are looked up in one step, and then cut into a list for each key.
        ends = counts.cumsum()
        rows = np.arange(counts.sum()) + (starts + counts - ends).repeat(counts)
        ids = self._ids[self._owners[rows]].tolist()
        bounds = zip(wanted.tolist(), pairwise([0, *ends.tolist()]), strict=True)
        return {key: ids[start:end] for key, (start, end) in bounds}

    def keys(self, id: str) -> list[int]:
        """Return a submission's keys. An unknown submission has none."""
        keys: list[int] = self._keys_by_id.get(id, _no_integers()).tolist()
        return keys

    @cached_property
    def _ids(self) -> NDArray[np.object_]:
        return np.array(list(self._keys_by_id), object)


def crossing_a_limit(before: Holders, after: Holders, *limits: int) -> list[int]:
    """Return the keys whose number of holders has passed one of the limits, either way."""
    return [
        key
        for key, ids in after.items()
        if any((len(ids) > limit) != (len(before[key]) > limit) for limit in limits)
    ]
