"""Caches each submission's keys for comparing reviews. The service has its own in the store."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.db.cache import PredictionCache
from ..core.predictions_arrays import Integers
from ..core.venue import Paper
from ..model.audit.similarity_comparison import keys_of
from .pipeline import audit_lexicon, audit_model
from .pipeline_perusal import cache_keys_of


@dataclass(frozen=True, slots=True)
class IndexKeys:
    values: Integers


def index_keys(papers: Sequence[Paper], cache: PredictionCache) -> dict[str, IndexKeys]:
    """By submission id."""
    by_id = {paper.id: paper for paper in papers}

    def compute(ids: Sequence[str]) -> list[IndexKeys]:
        return [IndexKeys(np.fromiter(keys_of(by_id[id], audit_lexicon()), np.int64)) for id in ids]

    return cache.latest(cache_keys_of(papers), IndexKeys, audit_model().version, compute)
