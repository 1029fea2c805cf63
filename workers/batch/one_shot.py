"""The pipeline for a venue in memory, as `report`, `analyze` and notebooks run it."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from ...core.likeness import Likeness
from ...core.progress import Progress, silent
from ...core.reports import Report
from ...core.store.database import batches
from ...core.venue import Venue
from ...model.text.excerpts import as_read
from ..perusal import Readings, read_reviews
from ..pipeline import Baseline, assess, baseline_from, compare_reviews
from .crew import CACHE_FILE as CACHE_FILE
from .crew import Crew, Tools

Outcome = TypeVar("Outcome")

# The same for any number of processes, so that not even the last bit of a result can differ.
_BATCH = 50
# For fewer submissions, starting processes takes longer than it saves.
_WORTH_A_CREW = 150


def assess_venue(
    venue: Venue, model: str | None = None, progress: Progress = silent, jobs: int | None = 1
) -> Iterator[Report]:
    """Every report. Readings are cached apart from the lasting store, and hold no text."""
    with Crew(model, jobs) as crew:
        yield from assess_with(crew, venue, _as_it_is, progress)


def assess_with(
    crew: Crew, venue: Venue, finish: Callable[[Report], Outcome], progress: Progress = silent
) -> Iterator[Outcome]:
    """What `finish` makes of each report, in the process that made the report."""
    if len(venue.dossiers) >= _WORTH_A_CREW:
        crew.hire()
    readings, likeness = _survey(crew, venue, progress)
    baseline = baseline_from(venue, readings)
    del readings
    advance = progress("Assessing submissions", len(venue.dossiers))
    work = partial(_assess, pickle.dumps((baseline, finish)))
    parts = ((part, _own(likeness, part)) for part in _in_batches(venue))
    for outcomes in crew.map(venue.name, work, parts):
        yield from outcomes
        advance(len(outcomes))
    crew.tools(venue.name).cache.forget_unused()


def _survey(crew: Crew, venue: Venue, progress: Progress) -> tuple[Readings, dict[str, Likeness]]:
    """The two steps that must be over for all submissions before any report can be made."""

    def read_all() -> Readings:
        readings, advance = Readings(), progress("Reading reviews", len(venue.dossiers))
        for count, read in crew.map(venue.name, _read, _in_batches(venue)):
            readings.add(read)
            advance(count)
        return readings

    if not crew.is_hired:
        return read_all(), compare_reviews(venue, progress)
    # The thread only hands batches to the other processes, which leaves this one free to compare.
    feeder = ThreadPoolExecutor(1)
    reading = feeder.submit(read_all)
    feeder.shutdown(wait=False)
    likeness = compare_reviews(venue, progress)
    return reading.result(), likeness


def _in_batches(venue: Venue) -> Iterator[Venue]:
    for part in venue.by_scale():
        yield from (replace(part, dossiers=tuple(some)) for some in batches(part.dossiers, _BATCH))


def _own(likeness: dict[str, Likeness], part: Venue) -> dict[str, Likeness]:
    ids = [thread.id for thread in part.threads()]
    for dossier in part.dossiers:
        ids += (note.id for note in (*dossier.meta_reviews, dossier.decision) if note)
    return {id: likeness[id] for id in ids if id in likeness}


def _read(tools: Tools, part: Venue) -> tuple[int, Readings]:
    return len(part.dossiers), read_reviews(as_read(part).dossiers, tools.models, tools.cache)


def _assess(common: bytes, tools: Tools, task: tuple[Venue, dict[str, Likeness]]) -> list[Any]:
    (baseline, finish), (part, likeness) = _unpacked(common), task
    return list(map(finish, assess(part, baseline, tools.models, tools.cache, likeness)))


@lru_cache(maxsize=1)
def _unpacked(common: bytes) -> tuple[Baseline, Callable[[Report], Any]]:
    """Every batch comes with the same, which is large, so each process unpacks it only once."""
    unpacked: tuple[Baseline, Callable[[Report], Any]] = pickle.loads(common)
    return unpacked


def _as_it_is(report: Report) -> Report:
    return report
