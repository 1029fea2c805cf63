"""Chairside tells program chairs which submissions need them, and why.

import chairside

venue = chairside.load("notes.jsonl.gz", before="before.jsonl.gz")
predictions = chairside.predict(venue)
predictions.submissions.head(20)
"""

import sys
from typing import TYPE_CHECKING

from .moves import MovedModules

if TYPE_CHECKING:
    from .workers.batch.notebook import Predictions, load, predict

__all__ = ["Predictions", "load", "predict"]

sys.meta_path.insert(0, MovedModules())


def __getattr__(name: str) -> object:
    # Every command imports this package, and most of them need neither pandas nor the models.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .workers.batch import notebook

    return getattr(notebook, name)
