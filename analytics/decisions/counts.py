"""Counts accepted, rejected and open submissions, by tier and by subject area."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ...core.report import QueueEntry
from ...core.tiers import Tier, tier_of


class State(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    WAITING = "waiting"
    OPEN = "open"


class Result(NamedTuple):
    """Where a submission stands in the meeting."""

    state: State
    tier: str = ""
    """For an accepted one, "Oral", "Spotlight" or "Poster", or else the venue's own label."""


Results = Mapping[str, Result]
"""By submission id."""


@lru_cache(maxsize=1024)
def result_of(label: str, accepts: bool | None) -> Result:
    """Return the result that a decision gives. A label such as "Revision" leaves it open."""
    if not accepts:
        return Result(State.OPEN if accepts is None else State.REJECTED)
    tier = tier_of(label)
    return Result(State.ACCEPTED, tier.label if tier else label)


OVERRULED = "overruled"


def states_of(entry: QueueEntry, results: Results) -> list[str]:
    """Return what the filter by state can find a submission by: its state, tier and `OVERRULED`."""
    state, tier = results[entry.submission_id]
    is_recommended = entry.placing.is_recommended if entry.placing else None
    is_overruled = (state, is_recommended) in ((State.ACCEPTED, False), (State.REJECTED, True))
    return [state, tier, OVERRULED] if is_overruled else [state, tier]


def in_order_of_tiers(names: Iterable[str]) -> list[str]:
    """Sort the names of tiers: the usual ones from the highest down, then the venue's own."""
    rank = {tier.label: place for place, tier in enumerate(Tier)}
    return sorted(set(names), key=lambda name: (rank.get(name, len(rank)), name))


class Tally:
    """How many of some submissions are in each state, and how many are accepted in each tier."""

    def __init__(self, entries: Iterable[QueueEntry], results: Results) -> None:
        states: Counter[State] = Counter()
        self.tiers: Counter[str] = Counter()
        for result, count in Counter(results[entry.submission_id] for entry in entries).items():
            states[result.state] += count
            if result.tier:
                self.tiers[result.tier] += count
        self.total = states.total()
        self.accepted, self.rejected = states[State.ACCEPTED], states[State.REJECTED]
        self.waiting, self.open = states[State.WAITING], states[State.OPEN]


class AreaCount(NamedTuple):
    area: str
    recommended: int
    """How many its area chairs recommend for acceptance."""
    tally: Tally


def count_recommended(entries: Iterable[QueueEntry]) -> int:
    return sum(bool(entry.placing and entry.placing.is_recommended) for entry in entries)


def count_by_area(entries: Iterable[QueueEntry], results: Results) -> list[AreaCount]:
    """Count each submission under its primary area. The largest area comes first."""
    by_area = defaultdict(list)
    for entry in entries:
        by_area[entry.subject_areas[0] if entry.subject_areas else ""].append(entry)
    counts = (
        AreaCount(area, count_recommended(own), Tally(own, results))
        for area, own in by_area.items()
    )
    return sorted(counts, key=lambda count: (not count.area, -count.tally.total, count.area))
