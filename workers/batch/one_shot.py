"""The pipeline for a venue in memory, as `report`, `analyze` and notebooks run it."""

import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Self, TypeVar

from ...core.likeness import Likeness
from ...core.progress import Progress, silent
from ...core.reports import Report
from ...core.store.database import batches
from ...core.venue import Venue
from ...model.audit.likeness.comparison import compare
from ...model.audit.likeness.index import MemoryIndex
from ...model.text.excerpts import as_read
from ..perusal import Readings, read_reviews
from ..pipeline import Baseline, assess, audit_lexicon, baseline_from
from .crew import CACHE_FILE as CACHE_FILE
from .crew import Crew, Tools
from .index_keys import IndexKeys, index_keys

Outcome = TypeVar("Outcome")

# The same for any number of processes, so that not even the last bit of a result can differ.
_BATCH = 50
# For fewer submissions, starting processes takes longer than it saves.
_WORTH_A_CREW = 150


@dataclass(frozen=True, slots=True)
class _Task:
    """A batch to assess, with what the survey has found out about it."""

    part: Venue
    likeness: dict[str, Likeness]
    paper_scores: dict[str, float]

    @classmethod
    def of(cls, part: Venue, index: MemoryIndex, paper_scores: Mapping[str, float]) -> Self:
        own_scores = {d.id: paper_scores[d.id] for d in part.dossiers if d.id in paper_scores}
        return cls(part, compare(part.dossiers, index, audit_lexicon()), own_scores)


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
    readings, keys = _survey(crew, venue, progress)
    baseline, paper_scores = baseline_from(venue, readings), readings.paper_scores
    index = MemoryIndex(venue.dossiers, lambda dossier: keys.pop(dossier.id).values)
    del readings
    advance = progress("Assessing submissions", len(venue.dossiers))
    work = partial(_assess, pickle.dumps((baseline, finish)))
    # Comparing needs the whole venue, so this process does it, while the others assess.
    tasks = (_Task.of(part, index, paper_scores) for part in _in_batches(venue))
    for outcomes in crew.map(venue.name, work, tasks):
        yield from outcomes
        advance(len(outcomes))
    crew.tools(venue.name).cache.forget_unused()


def _survey(crew: Crew, venue: Venue, progress: Progress) -> tuple[Readings, dict[str, IndexKeys]]:
    """What must be known of all submissions before any report can be made."""
    readings, advance = Readings(), progress("Reading reviews", len(venue.dossiers))
    keys: dict[str, IndexKeys] = {}
    for read, own_keys in crew.map(venue.name, _read, _in_batches(venue)):
        readings.add(read)
        keys |= own_keys
        advance(len(own_keys))
    return readings, keys


def _in_batches(venue: Venue) -> Iterator[Venue]:
    for part in venue.by_scale():
        yield from (replace(part, dossiers=tuple(some)) for some in batches(part.dossiers, _BATCH))


def _read(tools: Tools, part: Venue) -> tuple[Readings, dict[str, IndexKeys]]:
    readings = read_reviews(as_read(part).dossiers, tools.models, tools.cache)
    return readings.for_baseline(), index_keys(part.dossiers, tools.cache)


def _assess(common: bytes, tools: Tools, task: _Task) -> list[Any]:
    baseline, finish = _unpacked(common)
    models, cache = tools.models, tools.cache
    reports = assess(task.part, baseline, models, cache, task.likeness, task.paper_scores)
    return list(map(finish, reports))


@lru_cache(maxsize=1)
def _unpacked(common: bytes) -> tuple[Baseline, Callable[[Report], Any]]:
    """Every batch comes with the same, which is large, so each process unpacks it only once."""
    unpacked: tuple[Baseline, Callable[[Report], Any]] = pickle.loads(common)
    return unpacked


def _as_it_is(report: Report) -> Report:
    return report
