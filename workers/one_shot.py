"""Runs the pipeline on a venue in memory, for `report`, `analyze` and the Python API."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar

from ..core.audit import Similarity
from ..core.progress_callback import Progress, silent
from ..core.report import Report
from ..core.venue import Venue
from ..model.audit.similarity import compare, index_of
from .pipeline import (
    FirstPass,
    VenueStats,
    assess,
    audit_lexicon,
    fit_venue_stats,
    in_batches,
    read_papers,
)
from .pool import WorkerPool, WorkerState

Result = TypeVar("Result")

# For fewer submissions, starting processes takes longer than it saves.
_WORTH_A_POOL = 150


@dataclass(frozen=True, slots=True)
class _PaperBatch:
    """A batch to assess, with what the first pass has found out about it."""

    venue: Venue
    similarity: dict[str, Similarity]
    paper_scores: dict[str, float]


def assess_venue(
    venue: Venue, model: str | None = None, progress: Progress = silent, jobs: int | None = 1
) -> Iterator[Report]:
    """Make every report of a venue. The cache that this fills is not the service's store."""
    with WorkerPool(model, jobs) as pool:
        yield from assess_with(pool, venue, _unchanged, progress)


def assess_with(
    pool: WorkerPool, venue: Venue, finish: Callable[[Report], Result], progress: Progress = silent
) -> Iterator[Result]:
    """Make every report, and yield what `finish` returns for it. `finish` runs in the pool too."""
    if len(venue.papers) >= _WORTH_A_POOL:
        pool.start_workers()
    first_pass, advance = FirstPass(), progress("Reading reviews", len(venue.papers))
    for read in pool.map(venue.name, _read, in_batches(venue)):
        first_pass.add(read)
        advance(len(read.keys))
    venue_stats = fit_venue_stats(venue, first_pass)
    index = index_of(venue.papers, {id: keys.values for id, keys in first_pass.keys.items()})
    scores = first_pass.predictions.paper_scores
    del first_pass

    def prepared(batch: Venue) -> _PaperBatch:
        # Comparing needs the whole venue, so this process does it while the others assess.
        similarity = compare(batch.papers, index, audit_lexicon())
        own_scores = {paper.id: scores[paper.id] for paper in batch.papers if paper.id in scores}
        return _PaperBatch(batch, similarity, own_scores)

    advance = progress("Assessing submissions", len(venue.papers))
    work = partial(_assess, pickle.dumps((venue_stats, finish)))
    for outcomes in pool.map(venue.name, work, map(prepared, in_batches(venue))):
        yield from outcomes
        advance(len(outcomes))
    pool.state(venue.name).cache.forget_unused()


def _read(state: WorkerState, batch: Venue) -> FirstPass:
    return read_papers(batch, state.models, state.cache)


def _assess(common: bytes, state: WorkerState, batch: _PaperBatch) -> list[Any]:
    venue_stats, finish = _unpickled(common)
    models, cache = state.models, state.cache
    reports = assess(batch.venue, venue_stats, models, cache, batch.similarity, batch.paper_scores)
    # Finishing all reports after making all of them keeps each step in the processor's cache.
    return list(map(finish, list(reports)))


@lru_cache(maxsize=1)
def _unpickled(common: bytes) -> tuple[VenueStats, Callable[[Report], Any]]:
    """Unpickle what every batch comes with. It is large, so each process does this only once."""
    unpickled: tuple[VenueStats, Callable[[Report], Any]] = pickle.loads(common)
    return unpickled


def _unchanged(report: Report) -> Report:
    return report
