"""Compiles a function on its first call, and keeps the result for later processes."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    # Sums are never reordered, so a result doesn't depend on how its loop was vectorised.
    options: dict[str, Any] = {"fastmath": {"contract"}, "nogil": True, "error_model": "numpy"}
    try:
        return cast(Kernel, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return cast(Kernel, numba.njit(**options)(function))
