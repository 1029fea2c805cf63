"""Finds whole arrays of integer keys in a hash table."""

import numpy as np
from numpy.typing import NDArray

from .jit import compiled

Keys = NDArray[np.int64]
Places = NDArray[np.int32]

MISSING = -1
# The golden ratio in 64 bits. It spreads keys that differ little over the whole table.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class KeyTable:
    def __init__(self, keys: Keys) -> None:
        # At most half of the slots are taken, so most searches end at their first.
        self._slots = np.full(2 << len(keys).bit_length(), MISSING, dtype=np.int32)
        self._keys = keys.copy()
        _search(self._slots, self._keys, self._keys, np.empty(len(keys), np.int32), True)

    def find(self, keys: Keys) -> Places:
        """The place of each among the table's keys, or `MISSING`."""
        places = np.empty(len(keys), dtype=np.int32)
        _search(self._slots, self._keys, keys, places, False)
        return places


@compiled
def _search(slots: Places, known: Keys, keys: Keys, places: Places, adds: bool) -> None:
    last = len(slots) - 1
    for n in range(len(keys)):
        slot = np.int64(np.uint64(keys[n]) * _MIXER >> np.uint64(32)) & last
        while slots[slot] != MISSING and known[slots[slot]] != keys[n]:
            slot = (slot + 1) & last
        if adds:
            slots[slot] = n
        places[n] = slots[slot]
