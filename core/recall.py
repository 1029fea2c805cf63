"""An in-memory cache that spares a long-running process from decoding a venue for every page."""

import threading
from collections.abc import Callable, Hashable, Mapping
from typing import Generic, TypeVar

Value = TypeVar("Value")

_MOST_SCOPES = 16


class DecodedCache(Generic[Value]):
    """Keeps each value with a cache key of what it was made from, so it can never be out of date.

    Values are shared between threads and requests, and must not be changed.
    """

    def __init__(self) -> None:
        self._scopes: dict[Hashable, dict[str, tuple[object, Value | None]]] = {}
        self._lock = threading.Lock()

    def values(
        self,
        scope: Hashable,
        cache_keys: Mapping[str, object],
        make: Callable[[list[str]], Mapping[str, Value]],
    ) -> dict[str, Value]:
        """`make` is given the keys whose cache keys are new, and may leave some without a value."""
        # Requests that arrive together wait for the first, instead of each doing its work again.
        with self._lock:
            self._scopes[scope] = kept = self._scopes.pop(scope, {})
            if len(self._scopes) > _MOST_SCOPES:
                del self._scopes[next(iter(self._scopes))]
            new = [
                key
                for key, cache_key in cache_keys.items()
                if key not in kept or kept[key][0] != cache_key
            ]
            made = make(new) if new else {}
            kept |= {key: (cache_keys[key], made.get(key)) for key in new}
            return {key: value for key in cache_keys if (value := kept[key][1]) is not None}
