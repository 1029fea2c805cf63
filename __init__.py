"""Chairside tells program chairs which submissions need them, and why.

import chairside

venue = chairside.load("notes.jsonl.gz", before="before.jsonl.gz")
predictions = chairside.predict(venue)
predictions.submissions.head(20)
"""

from typing import TYPE_CHECKING

from .core.errors import InputError

if TYPE_CHECKING:
    from .api import Predictions, load, predict

__all__ = ["InputError", "Predictions", "load", "predict"]


def __getattr__(name: str) -> object:
    # Every command imports this package, and most of them need neither pandas nor the models.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)
