"""Runs the pipeline on a venue in memory, for `report`, `analyze` and the Python API."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Self, TypeVar

import numpy as np

from ..core.audit import Similarity
from ..core.db.cache import PredictionCache
from ..core.db.database import batches
from ..core.predictions import Integers
from ..core.progress_callback import Progress, silent
from ..core.report import Report
from ..core.venue import Paper, Venue
from ..model.audit.similarity import compare, keys_of
from ..model.audit.text_index import MemoryIndex
from ..model.text.sentences import as_read
from .pipeline import (
    TextPredictions,
    VenueStats,
    assess,
    audit_lexicon,
    audit_model,
    cache_keys_of,
    read_reviews,
    venue_stats_from,
)
from .pool import WorkerPool, WorkerState

Outcome = TypeVar("Outcome")

# Caches each submission's keys for comparing reviews. The service has its own in the store.


@dataclass(frozen=True, slots=True)
class IndexKeys:
    values: Integers


def index_keys(papers: Sequence[Paper], cache: PredictionCache) -> dict[str, IndexKeys]:
    """By submission id."""
    by_id = {paper.id: paper for paper in papers}

    def compute(ids: Sequence[str]) -> list[IndexKeys]:
        return [IndexKeys(np.fromiter(keys_of(by_id[id], audit_lexicon()), np.int64)) for id in ids]

    return cache.latest(cache_keys_of(papers), IndexKeys, audit_model().version, compute)


# The same for any number of processes, so that not even the last bit of a result can differ.
_BATCH = 50
# For fewer submissions, starting processes takes longer than it saves.
_WORTH_A_POOL = 150


@dataclass(frozen=True, slots=True)
class _PaperBatch:
    """A batch to assess, with what the first pass has found out about it."""

    part: Venue
    similarity: dict[str, Similarity]
    paper_scores: dict[str, float]

    @classmethod
    def of(cls, part: Venue, index: MemoryIndex, paper_scores: Mapping[str, float]) -> Self:
        own_scores = {d.id: paper_scores[d.id] for d in part.papers if d.id in paper_scores}
        return cls(part, compare(part.papers, index, audit_lexicon()), own_scores)


def assess_venue(
    venue: Venue, model: str | None = None, progress: Progress = silent, jobs: int | None = 1
) -> Iterator[Report]:
    """Every report. Predictions are cached apart from the lasting store, and hold no text."""
    with WorkerPool(model, jobs) as pool:
        yield from assess_with(pool, venue, _as_it_is, progress)


def assess_with(
    pool: WorkerPool, venue: Venue, finish: Callable[[Report], Outcome], progress: Progress = silent
) -> Iterator[Outcome]:
    """What `finish` makes of each report, in the process that made the report."""
    if len(venue.papers) >= _WORTH_A_POOL:
        pool.start_workers()
    predictions, keys = _first_pass(pool, venue, progress)
    venue_stats, paper_scores = venue_stats_from(venue, predictions), predictions.paper_scores
    index = MemoryIndex(venue.papers, lambda paper: keys.pop(paper.id).values)
    del predictions
    advance = progress("Assessing submissions", len(venue.papers))
    work = partial(_assess, pickle.dumps((venue_stats, finish)))
    # Comparing needs the whole venue, so this process does it, while the others assess.
    tasks = (_PaperBatch.of(part, index, paper_scores) for part in _in_batches(venue))
    for outcomes in pool.map(venue.name, work, tasks):
        yield from outcomes
        advance(len(outcomes))
    pool.tools(venue.name).cache.forget_unused()


def _first_pass(
    pool: WorkerPool, venue: Venue, progress: Progress
) -> tuple[TextPredictions, dict[str, IndexKeys]]:
    """What must be known of all submissions before any report can be made."""
    predictions, advance = TextPredictions(), progress("Reading reviews", len(venue.papers))
    keys: dict[str, IndexKeys] = {}
    for read, own_keys in pool.map(venue.name, _read, _in_batches(venue)):
        predictions.add(read)
        keys |= own_keys
        advance(len(own_keys))
    return predictions, keys


def _in_batches(venue: Venue) -> Iterator[Venue]:
    for part in venue.by_scale():
        yield from (replace(part, papers=tuple(some)) for some in batches(part.papers, _BATCH))


def _read(tools: WorkerState, part: Venue) -> tuple[TextPredictions, dict[str, IndexKeys]]:
    predictions = read_reviews(as_read(part).papers, tools.models, tools.cache)
    return predictions.for_venue_stats(), index_keys(part.papers, tools.cache)


def _assess(common: bytes, tools: WorkerState, task: _PaperBatch) -> list[Any]:
    venue_stats, finish = _unpacked(common)
    models, cache = tools.models, tools.cache
    reports = assess(task.part, venue_stats, models, cache, task.similarity, task.paper_scores)
    return list(map(finish, reports))


@lru_cache(maxsize=1)
def _unpacked(common: bytes) -> tuple[VenueStats, Callable[[Report], Any]]:
    """Every batch comes with the same, which is large, so each process unpacks it only once."""
    unpacked: tuple[VenueStats, Callable[[Report], Any]] = pickle.loads(common)
    return unpacked


def _as_it_is(report: Report) -> Report:
    return report
