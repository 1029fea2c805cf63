"""Compiles a function on its first call, and keeps the result for later processes."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# By default Numba writes beside the source, and pip can't remove what it finds there later.
# These two places are NUMBA_CACHE_DIR, if that is set, and the user's own cache folder.
_CACHE_PLACES = "UserProvidedCacheLocator,UserWideCacheLocator"


def compiled(function: Kernel) -> Kernel:
    """Compile the function with Numba, and cache the result outside the installation."""
    # Sums are never reordered, so a result doesn't depend on how its loop was vectorised.
    options: dict[str, Any] = {"fastmath": {"contract"}, "nogil": True, "error_model": "numpy"}
    config: Any = numba.config
    usual_places, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, _CACHE_PLACES
    try:
        return cast(Kernel, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return cast(Kernel, numba.njit(**options)(function))
    finally:
        config.CACHE_LOCATOR_CLASSES = usual_places
